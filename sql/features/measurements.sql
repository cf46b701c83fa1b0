-- The episode's first and last vitals, and its last labs and scores, counting a result from when it was known.
-- Some, such as weight and ejection fraction, stand for a year.
WITH measures (measure, number, is_standing) AS (
    VALUES
    {% for row in measure_rows(features.measures) %}
        ('{{ row.measure }}', {{ loop.index }}, {{ row.category == "standing" }}),
    {% endfor %}
),

timed AS (
    SELECT
        result.patient_id,
        result.encounter_id AS measured_in,
        number,
        value,
        measured_at,
        is_standing,
        if(is_standing OR measured_at < own_started_at, -1, day_key(measured_at)) AS day_key,
        greatest(measured_at, known_at(coalesce(resulted_at, measured_at), closed_at)) AS known
    FROM measurements AS result
    SEMI JOIN index_episodes USING (patient_id)
    JOIN measures USING (measure)
    LEFT JOIN own_starts ON first_record_id = result.encounter_id
    LEFT JOIN closings
        ON closings.encounter_id = if_untimed(coalesce(resulted_at, measured_at), result.encounter_id)
        AND closings.patient_id = result.patient_id
    WHERE value IS NOT NULL
),

per_measure AS (
    SELECT
        episode.encounter_id,
        number,
        -- The value breaks ties, so that the order of rows never matters.
        arg_min(value, in_order(measured_at, value)) AS first,
        arg_max(value, in_order(measured_at, value)) AS last
    FROM timed
    JOIN episode_days AS episode
        ON timed.patient_id = episode.patient_id AND timed.day_key = episode.day_key AND timed.known <= episode.predicted_at
    WHERE measured_at >= episode.started_at
        OR measured_in = episode.first_record_id
        OR (is_standing AND hours_between(measured_at, predicted_at) <= 365 * 24)
    GROUP BY episode.encounter_id, number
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
