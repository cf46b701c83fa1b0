-- One row per index episode whose patient had the outside score by the time of prediction: its latest value.
WITH names AS (
    SELECT name FROM (SELECT DISTINCT name FROM all_facts) WHERE replace(plain(name), '_', '') = $name
),

scores AS (
    SELECT patient_id, read_fact(value) AS score, known_at(known_at, NULL::TIMESTAMPTZ) AS known
    FROM all_facts
    SEMI JOIN names USING (name)
    WHERE value IS NOT NULL
)

SELECT encounter_id, max((known, score))[2] AS score, max(known) < any_value(started_at) AS is_earlier
FROM scores
JOIN {{ index_episodes }} AS episode ON scores.patient_id = episode.patient_id AND known <= predicted_at
WHERE coalesce(hours_between(known, predicted_at) <= 24 * $max_age_days::BIGINT, true)
GROUP BY encounter_id
