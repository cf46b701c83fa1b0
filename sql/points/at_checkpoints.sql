-- One point per index episode and checkpoint that follow-up has reached without an event.
WITH asked AS (
    SELECT *, unnest($checkpoints) AS days FROM index_episodes
),

points AS (
    {% include "points/points.sql" %}

),

events AS (
    -- A cohort has the time of an event even while its window is open and the label is NULL.
    SELECT encounter_id, min(outcome_at) AS event_at FROM cohort GROUP BY encounter_id
)

SELECT points.*
FROM points
JOIN events USING (encounter_id)
CROSS JOIN follow_up
WHERE checkpoint_days = 0 OR (coalesce(event_at > known_by, true) AND coalesce(known_by <= follow_up.ends_at, true))
