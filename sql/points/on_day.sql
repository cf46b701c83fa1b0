-- One point per index episode that, at the end of the calendar day `$day`, has an open window and no event.
WITH asked AS (
    SELECT *, $day::DATE - ended_at::DATE AS days
    FROM index_episodes
    ANTI JOIN (FROM cohort WHERE outcome_at <= end_of_day($day::DATE)) USING (encounter_id)
    WHERE days >= 0 AND days < $longest_window
)

{% include "points/points.sql" %}
