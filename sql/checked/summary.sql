SELECT
    count(DISTINCT patient_id) AS patients,
    count(*) - count(ended_at) AS open_encounters
FROM encounters
