-- One row per prediction point, all in one pass: what became known since discharge.
-- The `recent_` columns are not the paper's. They tell the last two weeks from months ago.
{% from "features/common/period_columns.sql" import period_columns %}
{# Facts without an encounter count as one visit a day. #}
{% set visit = "coalesce(timeline.encounter_id, known::DATE::VARCHAR)" %}
WITH followed AS (
    FROM index_episodes
    JOIN (SELECT encounter_id, max(known_by) AS last_known_by FROM prediction_points GROUP BY encounter_id) USING (encounter_id)
    WHERE last_known_by > predicted_at
),

-- A fact meets only the episodes that are followed in its 30 days.
later AS (
    SELECT episode.encounter_id, fact, name, value, known, {{ visit }} AS visit
    FROM timeline
    JOIN (
        SELECT *, unnest(generate_series(day_key(predicted_at) // 30, day_key(last_known_by) // 30)) AS month_key FROM followed
    ) AS episode ON episode.patient_id = timeline.patient_id AND month_key = day_key(known) // 30
    WHERE known > predicted_at AND known <= last_known_by
        {% if role == "uncoded" %}
        -- The stay's own codes have not come at a later checkpoint either.
        AND NOT (
            fact IN ('diagnosis', 'procedure')
            AND EXISTS (FROM closings WHERE closings.episode_id = episode.encounter_id AND closings.encounter_id = timeline.encounter_id)
        )
        {% endif %}
),

-- The year before the stay, only for episodes that have later diagnoses to compare with it.
usual AS (
    SELECT episode.encounter_id, count(DISTINCT ({{ visit }}, name)) / count(DISTINCT {{ visit }}) AS chapters_per_visit
    FROM (FROM timeline WHERE fact = 'diagnosis') AS timeline
    JOIN (FROM followed SEMI JOIN (FROM later WHERE fact = 'diagnosis') USING (encounter_id)) AS episode
        ON episode.patient_id = timeline.patient_id AND known < started_at
    WHERE hours_between(known, started_at) <= 365 * 24 AND timeline.encounter_id IS DISTINCT FROM first_record_id
    GROUP BY episode.encounter_id
),

since_discharge AS (
    SELECT point.encounter_id, checkpoint_days, fact, name, value, visit, hours_between(known, known_by) < 14 * 24 AS is_recent
    FROM later
    JOIN prediction_points AS point ON later.encounter_id = point.encounter_id AND known <= known_by
)

SELECT
    encounter_id,
    checkpoint_days,
    {{ period_columns("after") }}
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
