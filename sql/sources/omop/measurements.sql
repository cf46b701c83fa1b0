-- Results that are numbers. Without the vocabulary, the source's own names and units are used.
SELECT
    person_id AS patient_id,
    visit_occurrence_id AS encounter_id,
    coalesce(loinc.code, measurement_source_value, measurement_concept_id) AS measure,
    value_as_number AS value,
    coalesce(ucum.code, unit_source_value, nullif(unit_concept_id, '0')) AS unit,
    coalesce(measurement_datetime, measurement_date) AS measured_at
FROM measurement
LEFT JOIN (FROM concepts WHERE vocabulary = 'LOINC') AS loinc ON loinc.id = measurement_concept_id
LEFT JOIN (FROM concepts WHERE vocabulary = 'UCUM') AS ucum ON ucum.id = read_id(unit_concept_id)
WHERE value_as_number IS NOT NULL
