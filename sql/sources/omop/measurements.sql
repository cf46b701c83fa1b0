-- Results that are numbers. Where a concept is not known, the source's own name or unit is used.
SELECT
    person_id AS patient_id,
    visit_occurrence_id AS encounter_id,
    coalesce(loinc.code, measurement_source_value, measurement_concept_id) AS measure,
    value_as_number AS value,
    coalesce(ucum.code, given(unit_source_value), concept_id(unit_concept_id)) AS unit,
    time_or_date(measurement_datetime, measurement_date) AS measured_at
FROM measurement
LEFT JOIN loinc_concepts AS loinc ON loinc.id = read_id(measurement_concept_id)
LEFT JOIN ucum_concepts AS ucum ON ucum.id = read_id(unit_concept_id)
WHERE given(value_as_number) IS NOT NULL
