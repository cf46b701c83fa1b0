-- Only the year of birth is required. Without more, birth is on the first of the month or of the year.
WITH deaths AS (
    SELECT person_id, min(coalesce(death_datetime, death_date)) AS death_at FROM death GROUP BY person_id
)

SELECT
    person_id AS patient_id,
    coalesce(
        birth_datetime,
        read_id(year_of_birth) || '-' || coalesce(read_id(month_of_birth), '1') || '-' || coalesce(read_id(day_of_birth), '1')
    ) AS birth_date,
    coalesce(nullif(gender_concept_id, '0'), gender_source_value) AS sex,
    CASE read_id(race_concept_id)
        WHEN '8527' THEN 'White'
        WHEN '8516' THEN 'Black'
        WHEN '8515' THEN 'Asian'
        WHEN '8657' THEN 'American Indian or Alaska Native'
        WHEN '8557' THEN 'Native Hawaiian or Pacific Islander'
        ELSE race_source_value
    END AS race,
    CASE read_id(ethnicity_concept_id)
        WHEN '38003563' THEN 'Hispanic or Latino'
        WHEN '38003564' THEN 'Not Hispanic or Latino'
        ELSE ethnicity_source_value
    END AS ethnicity,
    death_at
FROM person
LEFT JOIN deaths USING (person_id)
