SELECT
    id AS patient_id,
    birthdate AS birth_date,
    gender AS sex,
    race,
    ethnicity,
    marital AS marital_status,
    deathdate AS death_at
FROM patients
