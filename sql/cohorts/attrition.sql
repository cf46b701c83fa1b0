-- One row per criterion: the episodes and patients left after it.
SELECT
    $study AS study,
    step::INTEGER AS step,
    $criteria[step + 1] AS criterion,
    count(encounter_id) AS episodes,
    count(DISTINCT patient_id) AS patients
FROM range(len($criteria)) AS steps (step)
LEFT JOIN eligibility ON coalesce(failed_step, len($criteria)) > step
GROUP BY step
ORDER BY step
