{# Rows of a patient's history, matched to their index episodes. No row meets all of the patient's episodes.
   `rows` names a table with `patient_id`, `encounter_id` and `known`. #}

{# Such a table, from one of events. #}
{% macro known_events(table, own_time, columns) %}
SELECT fact.encounter_id, fact.patient_id, {{ columns }}, known_at({{ own_time }}, closed_at) AS known
FROM {{ table }} AS fact
SEMI JOIN index_episodes USING (patient_id)
LEFT JOIN closings
    ON closings.encounter_id = if_untimed({{ own_time }}, fact.encounter_id) AND closings.patient_id = fact.patient_id
{% endmacro %}

{# The same from `results`, which are rows of `measurements`. None is known before it was measured. #}
{% macro known_results(results) %}
SELECT * REPLACE (greatest(measured_at, known) AS known)
FROM ({{ known_events(results, "coalesce(resulted_at, measured_at)", "measure, value, measured_at") }})
WHERE value IS NOT NULL
{% endmacro %}

{# Each episode's own rows that were known at its time of prediction: those whose `moment` is not before its start,
   and earlier ones of its first record. #}
{% macro rows_of_episode(rows, moment) %}
SELECT episode.encounter_id, episode.started_at, fact.* EXCLUDE (encounter_id, patient_id)
FROM {{ rows }} AS fact
LEFT JOIN early_keys ON early_keys.first_record_id = fact.encounter_id AND {{ moment }} < early_keys.started_at
JOIN episode_days AS episode
    ON episode.patient_id = fact.patient_id AND episode.day_key = coalesce(early_key, day_key({{ moment }}))
WHERE known <= predicted_at AND is_early = ({{ moment }} < episode.started_at)
{% endmacro %}

{# The same by when they became known, if that was at most a year before the start. #}
{% macro current_rows(rows) %}
FROM ({{ rows_of_episode(rows, "known") }}) WHERE hours_between(known, started_at) <= 365 * 24
{% endmacro %}

{# One row per index episode: of the other rows from that year, how many meet each condition of `counts`.
   It is all that came before the start, less all that came before the year, less the episode's own. #}
{% macro year_before(rows, counts) %}
WITH edges AS (
    SELECT encounter_id AS episode_id, patient_id, hours_after(started_at, -24 * days) AS edge, sign
    FROM index_episodes, (VALUES (0, 1), (365, -1)) AS looking_back (days, sign)
),

-- Whole days come from running totals.
totals AS (
    SELECT
        patient_id,
        day_key(known) AS day_key,
        {% for name, condition in counts.items() %}
        sum(count(*) FILTER ({{ condition }})) OVER so_far::INTEGER AS {{ name }},
        {% endfor %}
    FROM {{ rows }}
    WHERE known IS NOT NULL
    GROUP BY patient_id, day_key(known)
    WINDOW so_far AS (PARTITION BY patient_id ORDER BY day_key(known) ROWS UNBOUNDED PRECEDING)
),

single_rows AS (
    SELECT episode_id, sign, fact.*
    FROM {{ rows }} AS fact
    JOIN edges ON edges.patient_id = fact.patient_id AND day_key(edge) = day_key(known) AND known < edge
    UNION ALL
    SELECT episode.encounter_id, -1, fact.*
    FROM {{ rows }} AS fact
    JOIN index_episodes AS episode
        ON first_record_id = fact.encounter_id AND episode.patient_id = fact.patient_id AND known < started_at
    WHERE hours_between(known, started_at) <= 365 * 24
)

SELECT
    episode_id AS encounter_id,
    {% for name in counts %}
    coalesce(sum(sign * {{ name }}), 0)::INTEGER AS {{ name }},
    {% endfor %}
FROM (
    SELECT episode_id, sign, {{ counts | join(", ") }}
    FROM edges
    ASOF LEFT JOIN totals ON totals.patient_id = edges.patient_id AND totals.day_key < day_key(edge)
    UNION ALL
    SELECT episode_id, sign, {% for condition in counts.values() %}({{ condition }})::INTEGER, {% endfor %}

    FROM single_rows
)
GROUP BY episode_id
{% endmacro %}
