-- The latest value of each of `fact_names` that was known at the time of prediction.
-- A fact belongs to the patient, and stands until a later one replaces it.
WITH names (name, number) AS (
    VALUES
        (NULL::VARCHAR, 0),
    {% for fact in fact_names %}
        ({{ fact.name | literal }}, {{ loop.index }}),
    {% endfor %}
),

timed AS (
    SELECT patient_id, number, value, known_at(known_at, NULL::TIMESTAMPTZ) AS known
    FROM facts
    SEMI JOIN index_episodes USING (patient_id)
    JOIN (
        SELECT written, number
        FROM (SELECT DISTINCT name AS written FROM facts)
        JOIN names ON name = plain(written)
    ) ON written = facts.name
    WHERE value IS NOT NULL
),

latest AS (
    -- The value breaks ties, so that the order of rows never matters.
    SELECT encounter_id, number, arg_max(value, (known, read_fact(value), value)) AS value
    FROM timed
    JOIN index_episodes AS episode ON timed.patient_id = episode.patient_id AND known <= predicted_at
    GROUP BY encounter_id, number
)

SELECT
    encounter_id,
    {% for fact in fact_names %}
    {{ "read_fact" if fact.is_number else "lower" }}(max(value) FILTER (number = {{ loop.index }})) AS {{ ("fact_" ~ fact.name) | identifier }},
    {% endfor %}
FROM latest
RIGHT JOIN index_episodes USING (encounter_id)
GROUP BY encounter_id
