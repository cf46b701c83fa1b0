-- One row per episode: its first encounter's id and attributes, with the end and disposition of the
-- encounter that ends last. It is open, and has neither, while any of its encounters is open, or if the last
-- says that the patient is still there.
WITH endings AS (
    SELECT
        episode_id AS encounter_id,
        count(*) AS encounters,
        count(ended_at) = count(*) AND max(ending).is_final AS is_closed,
        if(is_closed, max(ending), NULL) AS last_record,
        if(is_closed, max(closed_at), NULL) AS ended_at
    FROM episode_members
    GROUP BY episode_id
),

aged AS (
    SELECT
        *,
        started_at::DATE AS start_day,
        year(start_day) - year(birth_date)
            - (month(start_day) * 100 + day(start_day) < month(birth_date) * 100 + day(birth_date))::INTEGER AS years
    FROM (
        SELECT encounter_id, patient_id, kind, started_at, is_start_a_date, planned, site, acuity, chief_complaint, triaged_at
        FROM encounters
    )
    JOIN endings USING (encounter_id)
    JOIN (SELECT patient_id, birth_date FROM patients) USING (patient_id)
)

SELECT
    encounter_id,
    patient_id,
    kind,
    started_at,
    ended_at,
    is_start_a_date,
    coalesce(last_record.is_end_a_date, false) AS is_end_a_date,
    last_record.disposition,
    last_record.recorded_disposition,
    planned,
    site,
    acuity,
    chief_complaint,
    triaged_at,
    -- De-identified extracts mask ages over 89 by moving the birth centuries back.
    if(years > 120, 90, years)::INTEGER AS age,
    encounters
FROM aged
