-- One row per staged encounter and patient to whom an earlier version of it belonged.
WITH earlier AS (
    SELECT encounter_id, patient_id FROM parsed SEMI JOIN dropped USING (_file, file_row_number)
    {% if owners %}
    UNION ALL
    SELECT encounter_id, patient_id FROM (
        {{ owners }}
    )
    {% endif %}
)

SELECT DISTINCT encounter_id, earlier.patient_id AS former_id, staged.patient_id
FROM earlier
JOIN staged USING (encounter_id)
WHERE earlier.patient_id <> staged.patient_id
