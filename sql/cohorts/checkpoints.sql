-- One row per index episode and day on which it is still without an event: each of the study's checkpoints
-- that follow-up has reached, or else the one calendar day `$day`.
-- Day 0 is the time of prediction. A later day counts whole: its facts are features, an event on it takes the
-- patient out, and the label starts at the midnight that ends it.
WITH events AS (
    -- A cohort has the time of an event even while its window is open and the label is NULL.
    SELECT encounter_id, min(outcome_at) AS event_at FROM cohort GROUP BY encounter_id
),

asked AS (
    SELECT
        encounter_id,
        predicted_at,
        ended_at::DATE AS end_day,
        {% if is_listed is defined %}
        -- All who are on the worklist get a risk, though they left since that day or their last day has begun.
        least(greatest($day::DATE - end_day, 0), $longest_window - 1) AS days
        {% else %}
        {{ "$day::DATE - end_day" if on_day else "unnest($checkpoints)" }} AS days
        {% endif %}
    FROM index_episodes
)

SELECT
    encounter_id,
    days::INTEGER AS checkpoint_days,
    if(days = 0, predicted_at, end_of_day(end_day + days::INTEGER)) AS known_by
FROM asked
JOIN events USING (encounter_id)
{% if on_day %}
WHERE days >= 0 AND days < $longest_window AND coalesce(event_at > end_of_day($day::DATE), true)
{% else %}
CROSS JOIN follow_up
WHERE days = 0 OR (coalesce(event_at > known_by, true) AND coalesce(known_by <= follow_up.ends_at, true))
{% endif %}
