-- The table's own columns are passed on too, so that settings can take `planned`, say, from one of them.
WITH visits AS (
    SELECT
        visit_occurrence.*,
        concat_ws('|', read_id(visit_concept_id), concept_id(visit_source_concept_id)) AS kind_concepts,
        CASE
            WHEN is_known_kind(kind_concepts) THEN kind_concepts
            WHEN parent_id IS NOT NULL THEN parent_id
            WHEN is_known_kind(visit_source_value) THEN visit_source_value
            ELSE kind_concepts
        END AS kind,
        concept_id(coalesce(discharged_to_concept_id, discharge_to_concept_id)) AS destination_concept,
        given(coalesce(discharged_to_source_value, discharge_to_source_value)) AS destination_text,
        -- Concept 0 is both "home" and "not mapped", so alone it says nothing.
        nullif(concat_ws('|', destination_concept, destination_text), '') AS destination
    FROM visit_occurrence
    LEFT JOIN visit_parents ON child_id = read_id(visit_concept_id)
)

SELECT
    visits.*,
    visit_occurrence_id AS encounter_id,
    person_id AS patient_id,
    time_or_date(visit_start_datetime, visit_start_date) AS started_at,
    -- The model requires an end, so the type "still patient" marks one that is only the date of the extract.
    if(read_id(visit_type_concept_id) = '32220', NULL, time_or_date(visit_end_datetime, visit_end_date)) AS ended_at,
    CASE
        -- The model has no concept for "admitted". From the emergency room, "inpatient visit" is the stay that follows.
        WHEN destination_concept = '9201' AND kind_of(kind) = 'emergency' THEN 'admitted'
        WHEN is_known_destination(destination) THEN destination
        ELSE coalesce(destination_text, destination_concept)
    END AS disposition,
    care_site_id AS site,
    last_units.unit_name AS unit,
    specialties.specialty AS service
FROM visits
LEFT JOIN last_units ON last_units.visit_id = read_id(visit_occurrence_id)
LEFT JOIN specialties ON specialties.specialist_id = read_id(provider_id)
