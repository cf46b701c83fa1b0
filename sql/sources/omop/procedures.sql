SELECT
    person_id AS patient_id,
    visit_occurrence_id AS encounter_id,
    concepts.vocabulary AS system,
    coalesce(concepts.code, procedure_source_value, procedure_concept_id) AS code,
    coalesce(procedure_datetime, procedure_date) AS performed_at
FROM procedure_occurrence
LEFT JOIN concepts ON concepts.id = coalesce(nullif(read_id(procedure_source_concept_id), '0'), procedure_concept_id)
