-- One point per row of `open_on_day`. A study with one window stays at day 0.
WITH asked AS (
    SELECT *, if($headline_window IS NULL, 0, $day::DATE - ended_at::DATE) AS days
    FROM index_episodes
    SEMI JOIN open_on_day USING (encounter_id)
)

{% include "points/points.sql" %}
