SELECT
    person_id AS patient_id,
    visit_occurrence_id AS encounter_id,
    coalesce(concepts.name, given(drug_source_value), drug_concept_id) AS name,
    route_source_value AS route,
    time_or_date(drug_exposure_start_datetime, drug_exposure_start_date) AS ordered_at
FROM drug_exposure
LEFT JOIN concepts ON concepts.id = read_id(drug_concept_id)
