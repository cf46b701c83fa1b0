-- One row per uncoded episode that qualifies for the worklist on a diagnosis from the two years before.
SELECT DISTINCT uncoded.encounter_id
FROM uncoded
JOIN diagnoses USING (patient_id)
SEMI JOIN (FROM matching_codes WHERE criterion = 'condition' AND way = 0) USING (system, code)
LEFT JOIN encounters AS source ON source.encounter_id = diagnoses.encounter_id
WHERE hours_between(coalesce(recorded_at, source.ended_at), uncoded.ended_at) BETWEEN 0 AND 730 * 24
