-- The episode's first and last vitals, and its last labs and scores, counting a result from when it was known.
-- Some, such as weight and ejection fraction, stand for a year.
{% from "features/common/events.sql" import known_results, rows_of_episode %}
{% set standing = measure_rows(features.measures) | selectattr("category", "eq", "standing") | map(attribute="measure") %}
WITH measures (measure, number) AS (
    VALUES
    {% for row in measure_rows(features.measures) %}
        ('{{ row.measure }}', {{ loop.index }}),
    {% endfor %}
),

results AS (
    FROM ({{ known_results("measurements") }}) JOIN measures USING (measure)
),

-- At each moment when a standing result became known, the one that was measured last so far.
standing AS (
    SELECT
        patient_id,
        number,
        known,
        arg_max(arg_max(value, in_order(measured_at, value)), max(in_order(measured_at, value))) OVER so_far AS value,
        max(max(measured_at)) OVER so_far AS measured_at
    FROM ({{ known_results("(FROM measurements WHERE measure IN (" ~ standing | map("literal") | join(", ") ~ "))") }})
    JOIN measures USING (measure)
    GROUP BY patient_id, number, known
    WINDOW so_far AS (PARTITION BY patient_id, number ORDER BY known ROWS UNBOUNDED PRECEDING)
),

counted AS (
    SELECT encounter_id, number, value, measured_at FROM ({{ rows_of_episode("results", "measured_at") }})
    UNION ALL
    SELECT encounter_id, standing.number, value, measured_at
    FROM (FROM index_episodes JOIN (SELECT DISTINCT patient_id, number FROM standing) USING (patient_id)) AS asked
    ASOF JOIN standing ON standing.patient_id = asked.patient_id AND standing.number = asked.number AND known <= predicted_at
    WHERE hours_between(measured_at, predicted_at) <= 365 * 24
),

per_measure AS (
    SELECT
        encounter_id,
        number,
        -- The value breaks ties, so that the order of rows never matters.
        arg_min(value, in_order(measured_at, value)) AS first,
        arg_max(value, in_order(measured_at, value)) AS last
    FROM counted
    GROUP BY encounter_id, number
),

per_episode AS (
    SELECT
        encounter_id,
        {% for row in measure_rows(features.measures) %}
        {% if row.category == "vital" and not at_triage %}
        max(first) FILTER (number = {{ loop.index }}) AS {{ row.measure }}_first,
        {% endif %}
        max(last) FILTER (number = {{ loop.index }}) AS {{ row.measure }}_last,
        {% endfor %}
    FROM per_measure
    GROUP BY encounter_id
)

SELECT
    encounter_id,
    per_episode.* EXCLUDE (encounter_id),
    round((sbp_last + 2 * dbp_last) / 3, 4) AS mean_pressure_last,
    0::BIGINT
    {% for row in code_rows("normal_vitals") %}
    + if(age BETWEEN {{ row.min_age }} AND {{ row.max_age }} AND {{ row.measure }}_last NOT BETWEEN {{ row.low }} AND {{ row.high }}, 1, 0)
    {% endfor %}
    AS abnormal_vitals
FROM per_episode
RIGHT JOIN index_episodes USING (encounter_id)
