-- One point per episode on the worklist. Before noon, the day before is the last one that is known.
-- All get a risk, though they left since that day or their last day has begun. A study with one window stays at day 0.
WITH asked AS (
    SELECT
        *,
        least(
            greatest(hours_after($scored_at::TIMESTAMPTZ, -12)::DATE - ended_at::DATE, 0),
            coalesce($headline_window::INTEGER, 1) - 1
        ) AS days
    FROM index_episodes
    SEMI JOIN (FROM open_windows WHERE left_out IS NULL) USING (encounter_id)
)

{% include "points/points.sql" %}
