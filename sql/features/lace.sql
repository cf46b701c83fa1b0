-- The LACE index at discharge (van Walraven et al. 2010), from 0 to 19: Length of stay, Acute admission,
-- Comorbidity (with LACE's own weights, not Charlson's) and Emergency visits in the 180 days before.
-- It is missing where the comorbidity is unknown.
WITH comorbidity AS (
    SELECT encounter_id, sum(lace_points) AS points FROM charlson GROUP BY encounter_id
),

parts AS (
    SELECT
        encounter_id,
        episode.ended_at::DATE - episode.started_at::DATE AS days,
        encounters.planned,
        if(without_charlson.encounter_id IS NULL, coalesce(points, 0), NULL) AS points,
        emergency_visits_180d AS visits
    FROM encounters
    JOIN index_episodes AS episode USING (encounter_id)
    LEFT JOIN comorbidity USING (encounter_id)
    LEFT JOIN without_charlson USING (encounter_id)
    JOIN earlier_visits USING (encounter_id)
)

SELECT
    encounter_id,
    (
        CASE WHEN days <= 3 THEN days WHEN days <= 6 THEN 4 WHEN days <= 13 THEN 5 ELSE 7 END
        + if(planned, 0, 3)
        + if(points >= 4, 5, points)
        + least(visits, 4)
    )::INTEGER AS lace
FROM parts
