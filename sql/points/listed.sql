-- For each episode of `listed`: a point for today, and one for each checkpoint so far, at which it may be flagged.
-- Before noon, the day before is the last one that is known. All get a risk, though they left since that day or their
-- last day has begun. A study with one window stays at day 0.
WITH today AS (
    SELECT
        *,
        least(
            greatest(hours_after($scored_at::TIMESTAMPTZ, -12)::DATE - ended_at::DATE, 0),
            coalesce($headline_window::INTEGER, 1) - 1
        ) AS days_out
    FROM index_episodes
    SEMI JOIN listed USING (encounter_id)
),

asked AS (
    SELECT *, unnest(list_append(list_filter($checkpoints::BIGINT[], lambda day: day < days_out), days_out)) AS days
    FROM today
)

{% include "points/points.sql" %}
