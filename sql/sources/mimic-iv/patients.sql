-- Race and marital status are recorded per encounter. The first record is the one that was always known.
WITH races AS (
    SELECT subject_id, arg_min(race, recorded_at || race) AS race
    FROM (
        SELECT subject_id, admittime AS recorded_at, coalesce(race, ethnicity) AS race FROM admissions
        UNION ALL
        SELECT subject_id, intime, race FROM edstays
    )
    GROUP BY subject_id
),

marriages AS (
    SELECT subject_id, arg_min_null(marital_status, admittime || hadm_id) AS marital_status
    FROM admissions
    GROUP BY subject_id
)

SELECT
    subject_id AS patient_id,
    (try_cast(anchor_year AS INTEGER) - try_cast(anchor_age AS INTEGER)) || '-01-01' AS birth_date,
    gender AS sex,
    race,
    marital_status,
    dod AS death_at
FROM patients
LEFT JOIN races USING (subject_id)
LEFT JOIN marriages USING (subject_id)
