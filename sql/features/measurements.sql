-- The episode's first and last vitals, and its last labs and scores, counting a result from when it was known.
-- Weight, height and ejection fraction stand for a year.
WITH timed AS (
    SELECT
        patient_id,
        encounter_id AS measured_in,
        measure,
        value,
        measured_at,
        category = 'standing' AS is_standing,
        greatest(measured_at, known_at(coalesce(resulted_at, measured_at), closed_at)) AS known
    FROM measurements
    SEMI JOIN index_episodes USING (patient_id)
    JOIN (SELECT measure, category FROM {{ codes("measures") }}) USING (measure)
    LEFT JOIN closings USING (encounter_id, patient_id)
    WHERE value IS NOT NULL
),

per_measure AS (
    SELECT
        episode.encounter_id,
        measure,
        any_value(age) AS age,
        -- The value breaks ties, so that the order of rows never matters.
        min({'at': measured_at, 'value': value}).value AS first,
        max({'at': measured_at, 'value': value}).value AS last
    FROM index_episodes AS episode
    JOIN timed ON timed.patient_id = episode.patient_id AND timed.known <= episode.predicted_at
    WHERE measured_at >= episode.started_at
        OR measured_in = episode.encounter_id
        OR (is_standing AND hours_between(measured_at, predicted_at) <= 365 * 24)
    GROUP BY episode.encounter_id, measure
),

per_episode AS (
    SELECT
        encounter_id,
        map(list(per_measure.measure), list(first)) AS firsts,
        map(list(per_measure.measure), list(last)) AS lasts,
        count(*) FILTER (last NOT BETWEEN low::DOUBLE AND high::DOUBLE) AS abnormal_vitals
    FROM per_measure
    LEFT JOIN {{ codes("normal_vitals") }} AS normal
        ON normal.measure = per_measure.measure AND age BETWEEN min_age::INTEGER AND max_age::INTEGER
    GROUP BY encounter_id
)

SELECT
    encounter_id,
    {% for row in code_rows("measures") %}
    {% if row.category == "vital" and not at_triage %}
    firsts['{{ row.measure }}'] AS {{ row.measure }}_first,
    {% endif %}
    lasts['{{ row.measure }}'] AS {{ row.measure }}_last,
    {% endfor %}
    round((lasts['sbp'] + 2 * lasts['dbp']) / 3, 4) AS mean_pressure_last,
    coalesce(abnormal_vitals, 0) AS abnormal_vitals
FROM index_episodes
LEFT JOIN per_episode USING (encounter_id)
