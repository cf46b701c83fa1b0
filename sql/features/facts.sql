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

changes AS (
    -- The value breaks ties, so that the order of rows never matters.
    SELECT patient_id, number, known, arg_max(value, (read_fact(value), value)) AS value
    FROM timed
    WHERE known IS NOT NULL
    GROUP BY patient_id, number, known
),

latest AS (
    SELECT encounter_id, changes.number, value
    FROM (FROM index_episodes JOIN (SELECT DISTINCT patient_id, number FROM changes) USING (patient_id)) AS asked
    ASOF JOIN changes ON changes.patient_id = asked.patient_id AND changes.number = asked.number AND known <= predicted_at
)

SELECT
    encounter_id,
    {% for fact in fact_names %}
    {{ "read_fact" if fact.is_number else "lower" }}(max(value) FILTER (number = {{ loop.index }})) AS {{ ("fact_" ~ fact.name) | identifier }},
    {% endfor %}
FROM latest
RIGHT JOIN index_episodes USING (encounter_id)
GROUP BY encounter_id
