-- One row per episode whose label is now known: the first score that it had before its outcome.
SELECT
    patient_id,
    label,
    scored_at::DATE AS day,
    risk,
    risk_at_discharge,
    coalesce(hours_between(predicted_at, scored_at), 0) AS waited_hours,
    encounter_id
FROM (SELECT encounter_id, risk, risk_at_discharge, scored_at, run_at FROM ({{ history }}) WHERE is_prospective)
JOIN {{ cohort }} USING (encounter_id)
WHERE label IS NOT NULL {% if window %}AND window_days = {{ window }} {% endif %}AND coalesce(scored_at < outcome_at, true)
QUALIFY row_number() OVER (PARTITION BY encounter_id ORDER BY scored_at, run_at) = 1
ORDER BY ALL
