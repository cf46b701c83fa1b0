-- Whether any encounter meets each thing that a study needs. An empty need is met.
WITH wanted_codes AS (
    SELECT DISTINCT system, code
    FROM (SELECT DISTINCT system, code FROM diagnoses WHERE len($code_ranges) > 0)
    JOIN (SELECT unnest($code_ranges::STRUCT(low VARCHAR, high VARCHAR)[], recursive := true))
        ON system || ':' || code BETWEEN low AND high
),

coded AS (
    SELECT encounter_id FROM diagnoses SEMI JOIN wanted_codes USING (system, code) WHERE rank = 1 OR NOT $principal_only
),

candidates AS (
    SELECT
        len($code_ranges) + len($complaints) = 0
            OR encounter_id IN (FROM coded)
            OR len($complaints) > 0 AND regexp_matches(chief_complaint, array_to_string($complaints::VARCHAR[], '|'), 'i')
            AS has_condition,
        date_sub('year', birth_date, started_at::DATE) BETWEEN coalesce($min_age, 0) AND coalesce($max_age, 999) AS is_of_age,
        len($acuity) = 0 OR list_contains($acuity::INTEGER[], acuity) AS has_acuity,
        len($sites) = 0 OR list_contains($sites::VARCHAR[], site) AS is_at_site,
        $leaving = 'left_alive' OR disposition IN ('home', 'home_health', 'facility') AS went_home,
        NOT $needs_admission OR disposition = 'admitted' AS was_admitted
    FROM encounters
    JOIN patients USING (patient_id)
    WHERE kind = $kind AND ended_at IS NOT NULL AND disposition IS DISTINCT FROM 'still_a_patient'
)

SELECT
    count(*) > 0 AS has_kind,
    (bool_or(COLUMNS(*)) IS true) AS "\0",
    bool_or(has_condition AND is_of_age AND has_acuity AND is_at_site AND went_home) IS true AS meets_all,
    len($outcome_kinds) = 0 OR EXISTS (FROM encounters WHERE list_contains($outcome_kinds::VARCHAR[], kind)) AS can_return
FROM candidates
