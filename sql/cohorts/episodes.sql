-- One row per episode: its first encounter's id and attributes, with the end and disposition of the
-- encounter that ends last. It is open, and has neither, while any of its encounters is open.
WITH endings AS (
    SELECT
        episode_id AS encounter_id,
        count(*) AS encounters,
        CASE WHEN count(ended_at) = count(*)
            THEN max({'at': ended_at, 'position': position, 'disposition': disposition})
        END AS ending
    FROM episode_members
    GROUP BY episode_id
),

aged AS (
    SELECT
        *,
        started_at::DATE AS start_day,
        year(start_day) - year(birth_date)
            - (month(start_day) * 100 + day(start_day) < month(birth_date) * 100 + day(birth_date))::INTEGER AS years
    FROM (SELECT encounter_id, patient_id, kind, started_at, planned, site, acuity, chief_complaint, triaged_at FROM encounters)
    JOIN endings USING (encounter_id)
    JOIN (SELECT patient_id, birth_date FROM patients) USING (patient_id)
)

SELECT
    encounter_id,
    patient_id,
    kind,
    started_at,
    ending.at AS ended_at,
    ending.disposition,
    planned,
    site,
    acuity,
    chief_complaint,
    triaged_at,
    -- De-identified extracts mask ages over 89 by moving the birth centuries back.
    if(years > 120, 90, years)::INTEGER AS age,
    encounters
FROM aged
