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
        without_blanks(coalesce(discharged_to_source_value, discharge_to_source_value)) AS destination_text,
        coalesce(visit_start_datetime, visit_start_date) AS started_at,
        coalesce(visit_end_datetime, visit_end_date) AS stated_end
    FROM visit_occurrence
    LEFT JOIN visit_parents ON child_id = read_id(visit_concept_id)
),

-- Emergency visits to "a hospital" that a stay here follows within six hours. A date may stand for any hour of it.
with_a_stay AS (
    SELECT visit.visit_occurrence_id
    FROM (FROM visits WHERE kind_of(kind) IN ('inpatient', 'observation')) AS stay
    JOIN (
        FROM visits WHERE destination_concept IN ('8717', '38004279', '38004515') AND kind_of(kind) = 'emergency'
    ) AS visit USING (person_id)
    WHERE known_at(read_time(stay.started_at), NULL) >= read_time(visit.started_at)
        AND read_time(stay.started_at) <= CASE
            WHEN is_midnight(read_time(stay.started_at)) OR is_midnight(read_time(visit.stated_end))
                THEN known_at(read_time(visit.stated_end), NULL)
            ELSE hours_after(read_time(visit.stated_end), 6)
        END
)

SELECT
    *,
    visit_occurrence_id AS encounter_id,
    person_id AS patient_id,
    -- The model requires an end, so the type "still patient" marks one that is only the date of the extract.
    if(read_id(visit_type_concept_id) = '32220', NULL, stated_end) AS ended_at,
    CASE
        -- The model has no concept for "admitted". From the emergency room, "inpatient visit" is the stay that follows.
        WHEN destination_concept = '9201' AND kind_of(kind) = 'emergency' THEN 'admitted'
        WHEN visit_occurrence_id IN (FROM with_a_stay) THEN 'admitted'
        -- Concept 0 is both "home" and "not mapped", so alone it says nothing.
        ELSE nullif(concat_ws('|', destination_concept, destination_text), '')
    END AS disposition,
    care_site_id AS site
FROM visits
