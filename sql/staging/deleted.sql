-- One row per id that is gone because its latest version deletes it, or because its patient is deleted.
-- Only in the second case has an encounter a `patient_id` here.
{% set key = table.key %}
{% set of_deleted = "patient_id IN (SELECT patient_id FROM " ~ deleted.patients ~ ")" if deleted.get("patients") else "false" %}
SELECT
    {{ key }},
    {% if table.name == "encounters" %}
    min(patient_id) FILTER ({{ of_deleted }}) AS patient_id,
    {% endif %}
FROM parsed
LEFT JOIN dropped USING (_file, file_row_number)
WHERE {{ key }} IN (SELECT {{ key }} FROM parsed WHERE deleted OR {{ of_deleted }})
    {% if table.name == "patients" %}
    -- A merged record that is deleted lives on in its survivor.
    AND patient_id NOT IN (SELECT patient_id FROM merges WHERE patient_id <> survivor_id)
    {% endif %}
GROUP BY {{ key }}
HAVING bool_and(coalesce(outcome, 'staged') IN ('duplicate', 'superseded'))
