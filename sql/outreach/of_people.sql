-- Stored rows under the id that their person has now.
SELECT stored.* REPLACE (coalesce(aliases.patient_id, stored.patient_id) AS patient_id)
FROM stored_{{ name }} AS stored
LEFT JOIN aliases ON aliases.former_id = stored.patient_id
