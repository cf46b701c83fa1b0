-- The survey has no patient id, so each visit is a patient. Negative values mean missing throughout.
SELECT
    visit_id AS patient_id,
    (year::INTEGER - age::INTEGER) || '-01-01' AS birth_date,
    CASE sex WHEN '1' THEN 'female' WHEN '2' THEN 'male' END AS sex,
    CASE raceun
        WHEN '1' THEN 'White'
        WHEN '2' THEN 'Black'
        WHEN '3' THEN 'Asian'
        WHEN '4' THEN 'Native Hawaiian or Pacific Islander'
        WHEN '5' THEN 'American Indian or Alaska Native'
        WHEN '6' THEN 'More than one'
    END AS race,
    CASE ethun WHEN '1' THEN 'Hispanic or Latino' WHEN '2' THEN 'Not Hispanic or Latino' END AS ethnicity
FROM visits
