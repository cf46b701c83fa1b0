-- The table's own columns are passed on too, so that settings can take `planned`, say, from one of them.
WITH visits AS (
    SELECT
        *,
        read_id(coalesce(discharged_to_concept_id, discharge_to_concept_id)) AS destination_concept,
        coalesce(discharged_to_source_value, discharge_to_source_value) AS destination_text
    FROM visit_occurrence
)

SELECT
    *,
    visit_occurrence_id AS encounter_id,
    person_id AS patient_id,
    concat_ws('|', read_id(visit_concept_id), nullif(read_id(visit_source_concept_id), '0')) AS kind,
    coalesce(visit_start_datetime, visit_start_date) AS started_at,
    -- The model requires an end, so "still patient" marks one that is only the date of the extract.
    if(read_id(visit_type_concept_id) = '32220', NULL, coalesce(visit_end_datetime, visit_end_date)) AS ended_at,
    CASE
        WHEN destination_concept <> '0' THEN concat_ws('|', destination_concept, destination_text)
        WHEN destination_text IS NOT NULL THEN destination_text
        -- Concept 0 means home, unless no visit has another: then the site maps no destinations.
        WHEN destination_concept = '0' AND bool_or(destination_concept <> '0') OVER () THEN 'home'
    END AS disposition,
    care_site_id AS site
FROM visits
