-- One row per prediction point, all in one pass: what became known since discharge.
-- The `recent_` columns are not the paper's. They tell the last two weeks from months ago.
WITH usual AS (
    SELECT encounter_id, count(DISTINCT (visit, name)) / count(DISTINCT visit) AS chapters_per_visit
    FROM timeline
    WHERE period = 'before' AND fact = 'diagnosis'
    GROUP BY encounter_id
),

since_discharge AS (
    SELECT point.encounter_id, checkpoint_days, fact, name, value, visit, hours_between(known, known_by) < 14 * 24 AS is_recent
    FROM (FROM timeline WHERE period = 'after') AS later
    JOIN prediction_points AS point ON later.encounter_id = point.encounter_id AND known <= known_by
)

SELECT
    encounter_id,
    checkpoint_days,
    {% with period = "after" %}{% include "features/common/period_columns.sql" %}{% endwith %}
    count(DISTINCT (visit, name)) FILTER (fact = 'diagnosis')
        / nullif(count(DISTINCT visit) FILTER (fact = 'diagnosis'), 0)
        / any_value(chapters_per_visit) AS after_diagnosis_deviation,
    count(*) FILTER (fact = 'medication')::INTEGER AS after_medication_orders,
    {% for fact in ("appointment", "message") %}
    count(*) FILTER (fact = '{{ fact }}')::INTEGER AS after_{{ fact }}s,
    {% endfor %}
    {% for fact in ("appointment", "message", "planned_visit", "unplanned_visit") %}
    count(*) FILTER (fact = '{{ fact }}' AND is_recent)::INTEGER AS recent_{{ fact }}s,
    {% endfor %}
FROM since_discharge
RIGHT JOIN prediction_points USING (encounter_id, checkpoint_days)
LEFT JOIN usual USING (encounter_id)
GROUP BY encounter_id, checkpoint_days
