-- The list `kept` with the risks of `lowered`, and ranked by them.
SELECT kept.* REPLACE (
    row_number() OVER (ORDER BY lowered.risk DESC, encounter_id)::INTEGER AS rank,
    lowered.risk AS risk,
    lowered.risk_at_discharge AS risk_at_discharge
)
FROM kept
JOIN lowered USING (encounter_id)
