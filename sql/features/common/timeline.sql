-- One row per index episode and fact, from a year before the stay to the episode's last checkpoint.
-- A fact belongs to the period in which it became known, so `before` and `during` never change after discharge.
WITH chapters AS (
    SELECT system, code, chapter
    FROM (SELECT DISTINCT system, code FROM diagnoses)
    JOIN {{ codes("chapters") }} USING (system)
    WHERE code BETWEEN low AND high || '~'
),

facts AS (
    SELECT
        patient_id, encounter_id, category AS fact, measure AS name, value, measured_at AS not_before,
        coalesce(resulted_at, measured_at) AS own_time
    FROM measurements
    JOIN (SELECT measure, category FROM {{ codes("measures") }}) USING (measure)
    -- Further measures are left out, so that declaring one changes no count of tests.
    WHERE category IN ('lab', 'score') AND value IS NOT NULL
    UNION ALL BY NAME
    SELECT patient_id, encounter_id, 'diagnosis' AS fact, chapter AS name, recorded_at AS own_time
    FROM diagnoses
    JOIN chapters USING (system, code)
    UNION ALL BY NAME
    SELECT patient_id, encounter_id, 'medication' AS fact, ordered_at AS own_time FROM medications
    UNION ALL BY NAME
    SELECT patient_id, encounter_id, 'procedure' AS fact, plain(category) AS name, performed_at AS own_time
    FROM procedures
    UNION ALL BY NAME
    SELECT patient_id, encounter_id, kind AS fact, type AS name, occurred_at AS own_time FROM contacts
    UNION ALL BY NAME
    SELECT patient_id, encounter_id, if(planned, 'planned_visit', 'unplanned_visit') AS fact, started_at AS own_time
    FROM encounters
    WHERE kind = 'outpatient'
),

timed AS (
    SELECT facts.*, greatest(not_before, known_at(own_time, closed_at)) AS known
    FROM facts
    SEMI JOIN index_episodes USING (patient_id)
    LEFT JOIN closings
        ON closings.encounter_id = if_untimed(own_time, facts.encounter_id) AND closings.patient_id = facts.patient_id
)

SELECT
    episode.encounter_id,
    CASE
        WHEN known > predicted_at THEN 'after'
        WHEN known >= started_at OR timed.encounter_id = episode.first_record_id THEN 'during'
        ELSE 'before'
    END AS period,
    fact,
    name,
    -- Decimals add up to the same sum in any order.
    value::DECIMAL(18, 4) AS value,
    known,
    -- Facts without an encounter count as one visit a day.
    coalesce(timed.encounter_id, known::DATE::VARCHAR) AS visit
FROM timed
JOIN (
    FROM index_episodes
    JOIN (SELECT encounter_id, max(known_by) AS last_known_by FROM prediction_points GROUP BY encounter_id) USING (encounter_id)
) AS episode ON timed.patient_id = episode.patient_id AND known <= last_known_by
WHERE hours_between(known, started_at) <= 365 * 24
    {% if role == "uncoded" %}
    -- The stay's own codes have not come at a later checkpoint either.
    AND NOT (
        period = 'after' AND fact IN ('diagnosis', 'procedure')
        AND EXISTS (FROM closings WHERE closings.episode_id = episode.encounter_id AND closings.encounter_id = timed.encounter_id)
    )
    {% endif %}
