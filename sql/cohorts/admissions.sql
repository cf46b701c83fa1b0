-- One row per index episode, labelled by whether it ended in admission.
SELECT
    encounter_id,
    patient_id,
    predicted_at,
    (disposition IS NOT DISTINCT FROM 'admitted')::INTEGER AS label,
    NULL::VARCHAR AS outcome_encounter_id,
    if(disposition = 'admitted', ended_at, NULL) AS outcome_at
FROM index_episodes
