-- One row per fact of a patient who has an index episode, with when it became known.
-- That puts it before, during or after a stay, so `before_` and `during_` features never change after discharge.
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
)

SELECT
    facts.patient_id,
    facts.encounter_id,
    fact,
    name,
    -- Decimals add up to the same sum in any order.
    value::DECIMAL(18, 4) AS value,
    greatest(not_before, known_at(own_time, closed_at)) AS known
FROM facts
SEMI JOIN index_episodes USING (patient_id)
LEFT JOIN closings
    ON closings.encounter_id = if_untimed(own_time, facts.encounter_id) AND closings.patient_id = facts.patient_id
