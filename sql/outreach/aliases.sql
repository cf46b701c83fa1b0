-- One row per id that no longer names its person, with the id that does.
-- A source that merges two records without saying so leaves the old id with no encounter.
WITH merges AS (
    {% if merges %}
    SELECT patient_id AS former_id, survivor_id AS patient_id FROM {{ merges }} WHERE patient_id <> survivor_id
    {% else %}
    SELECT NULL::VARCHAR AS former_id, NULL::VARCHAR AS patient_id LIMIT 0
    {% endif %}
),

emptied AS (
    SELECT patient_id AS former_id, encounter_id
    FROM (SELECT patient_id, encounter_id FROM stored_calls UNION SELECT patient_id, encounter_id FROM stored_flags)
    ANTI JOIN staged_encounters USING (patient_id)
)

FROM merges
UNION ALL
SELECT former_id, min(patient_id)
FROM emptied
ANTI JOIN merges USING (former_id)
JOIN staged_encounters USING (encounter_id)
GROUP BY former_id
