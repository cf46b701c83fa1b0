-- The table's own columns are passed on too, so that settings can take `planned`, say, from one of them.
WITH visits AS (
    SELECT
        *,
        read_id(coalesce(discharged_to_concept_id, discharge_to_concept_id)) AS destination_concept,
        coalesce(discharged_to_source_value, discharge_to_source_value) AS destination_text,
        read_id(visit_concept_id) IN ('9203', '8870') AS is_emergency,
        coalesce(visit_start_datetime, visit_start_date) AS started_at,
        coalesce(visit_end_datetime, visit_end_date) AS stated_end
    FROM visit_occurrence
),

site AS (
    SELECT bool_or(destination_concept <> '0') AS has_destinations FROM visits
),

-- Emergency visits by whose end a stay had begun. A date without a time may stand for any hour of it.
with_a_stay AS (
    SELECT visit.visit_occurrence_id
    FROM (FROM visits WHERE is_emergency) AS visit
    JOIN (FROM visits WHERE read_id(visit_concept_id) IN ('9201', '262', '8717', '581385')) AS stay USING (person_id)
    WHERE known_at(read_time(stay.started_at), NULL) >= read_time(visit.started_at)
        AND read_time(stay.started_at) <= known_at(read_time(visit.stated_end), NULL)
)

SELECT
    *,
    visit_occurrence_id AS encounter_id,
    person_id AS patient_id,
    concat_ws('|', read_id(visit_concept_id), nullif(read_id(visit_source_concept_id), '0')) AS kind,
    -- The model requires an end, so "still patient" marks one that is only the date of the extract.
    if('32220' IN (read_id(visit_type_concept_id), destination_concept), NULL, stated_end) AS ended_at,
    CASE
        -- From the emergency room, "inpatient visit" is the stay that follows and not another hospital.
        WHEN destination_concept = '9201' AND is_emergency THEN 'admitted'
        -- The model has no concept for "admitted", so a site leaves 0 or names a hospital.
        WHEN (destination_concept = '8717' OR destination_concept = '0' AND destination_text IS NULL)
            AND visit_occurrence_id IN (FROM with_a_stay) AND (SELECT has_destinations FROM site) THEN 'admitted'
        WHEN destination_concept <> '0' THEN concat_ws('|', destination_concept, destination_text)
        WHEN destination_text IS NOT NULL THEN destination_text
        -- Concept 0 means home, unless no visit has another: then the site maps no destinations.
        WHEN destination_concept = '0' AND (SELECT has_destinations FROM site) THEN 'home'
    END AS disposition,
    care_site_id AS site
FROM visits
