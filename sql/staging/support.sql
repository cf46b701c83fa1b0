-- Whether any encounter meets each thing that a study needs. An empty need is met.
WITH candidates AS (
    SELECT
        NOT $has_condition
            OR encounter_id IN (SELECT encounter_id FROM episode_conditions WHERE criterion = 'condition')
            OR len($complaints) > 0 AND regexp_matches(chief_complaint, array_to_string($complaints::VARCHAR[], '|'), 'i')
            AS has_condition,
        NOT $has_procedures
            OR encounter_id IN (SELECT encounter_id FROM episode_conditions WHERE criterion = 'procedures') AS has_procedure,
        len($payers) = 0 OR plain(payer) IN list_transform($payers::VARCHAR[], lambda name: plain(name)) AS has_payer,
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
    bool_or(has_condition AND has_procedure AND has_payer AND is_of_age AND has_acuity AND is_at_site AND went_home) IS true AS meets_all,
    len($outcome_kinds) = 0 OR EXISTS (FROM encounters WHERE list_contains($outcome_kinds::VARCHAR[], kind)) AS can_return
FROM candidates
