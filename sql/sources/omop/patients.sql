-- Only the year of birth is required. Without more, birth is on the first of the month or of the year.
-- Of several deaths the latest counts, as THEMIS allows: an earlier one would reject the stays after it.
WITH deaths AS (
    SELECT read_id(person_id) AS person_id, time_or_date(death_datetime, death_date) AS death_at
    FROM death
    WHERE death_at IS NOT NULL
    QUALIFY NOT is_placeholder(death_at) OR count(*) OVER (PARTITION BY person_id) = 1
)

SELECT
    person.person_id AS patient_id,
    coalesce(
        given(birth_datetime),
        read_id(year_of_birth) || '-' || coalesce(read_id(given(month_of_birth)), '1')
            || '-' || coalesce(read_id(given(day_of_birth)), '1')
    ) AS birth_date,
    coalesce(concept_id(gender_concept_id), gender_source_value) AS sex,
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
    death_at,
    -- The model requires a date, so an unknown one is often a placeholder. Only one in the far future means alive.
    read_id(person.person_id) IN (
        SELECT read_id(person_id)
        FROM death
        WHERE regexp_matches(time_or_date(death_datetime, death_date), '(^|[-/ ])[4-9]\d{3}') IS NOT true
    ) AS deceased,
    -- Each death gives a version of the person, and staging keeps the latest in any spelling of dates.
    if(is_placeholder(death_at), NULL, death_at) AS updated_at
FROM person
LEFT JOIN deaths ON deaths.person_id = read_id(person.person_id)
