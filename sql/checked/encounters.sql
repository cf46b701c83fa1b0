-- The encounters, with a disposition derived for each emergency visit that has none. Other kinds get one only in
-- a source with none at all. It rests on what happened later, so features read `recorded_disposition` instead.
{% from "checked/times.sql" import ended_by, is_admission_of %}
WITH unsettled AS (
    SELECT encounter_id, patient_id, kind, started_at, ended_at, is_end_a_date, recorded_disposition
    FROM seen_encounters
    WHERE ended_at IS NOT NULL AND CASE
        WHEN recorded_disposition IS NULL THEN kind = 'emergency' OR (SELECT count(disposition) = 0 FROM staged_encounters)
        -- OMOP's destination "hospital" doesn't say whether it is this one.
        ELSE $is_omop AND kind = 'emergency' AND recorded_disposition = 'transferred'
    END
),

admitted AS (
    SELECT visit.encounter_id
    FROM (FROM unsettled WHERE kind = 'emergency') AS visit
    JOIN (SELECT patient_id, kind, started_at FROM seen_encounters) AS stay USING (patient_id)
    WHERE {{ is_admission_of("visit", "stay") }}
),

derived AS (
    SELECT
        encounter_id,
        CASE
            WHEN recorded_disposition IS NULL AND death_at <= {{ ended_by("unsettled") }} THEN 'died'
            WHEN encounter_id IN (FROM admitted) THEN 'admitted'
            WHEN recorded_disposition IS NOT NULL THEN recorded_disposition
            WHEN kind = 'emergency' AND death_at::DATE <= ended_at::DATE THEN 'died'
            ELSE 'home'
        END AS derived_disposition
    FROM unsettled
    JOIN patients USING (patient_id)
)

SELECT seen_encounters.*, coalesce(derived_disposition, recorded_disposition) AS disposition
FROM seen_encounters
LEFT JOIN derived USING (encounter_id)
