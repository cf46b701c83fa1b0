-- The patient's encounters are copies of others' emergency visits and stays, with all that was recorded in them.
-- They are spread evenly over the extract's years, and each is shrunk to half its slot so that no two are merged.
CREATE TABLE originals AS
SELECT
    encounter_id,
    try_cast(started_at AS TIMESTAMP) AS began,
    try_cast(ended_at AS TIMESTAMP) AS ended,
    row_number() OVER (ORDER BY hash(encounter_id)) - 1 AS place
FROM encounters
WHERE kind IN ('emergency', 'inpatient') AND disposition = 'home' AND ended > began
    AND encounter_id IN (SELECT encounter_id FROM encounters GROUP BY encounter_id HAVING count(*) = 1);

CREATE TABLE copies AS
WITH span AS (
    SELECT
        min(began) AS opening,
        epoch(max(began) - min(began)) / getvariable('encounters') AS slot_seconds,
        count(*) AS choices
    FROM originals
)
SELECT
    encounter_id,
    getvariable('patient') || '-' || slot AS new_id,
    began,
    opening + to_seconds(slot * slot_seconds) AS new_start,
    slot_seconds / 2 / epoch(ended - began) AS shrinkage
FROM span
CROSS JOIN range(getvariable('encounters')) AS slots (slot)
JOIN originals ON place = slot % choices;

-- A table's rows for the copies: new ids, each time moved with its encounter, and the rest as it was.
CREATE MACRO copied(name) AS TABLE
SELECT
    COLUMNS(lambda c: c NOT LIKE '%\_at' ESCAPE '\'
        AND c NOT IN ('patient_id', 'encounter_id', 'new_id', 'began', 'new_start', 'shrinkage')),
    getvariable('patient') AS patient_id,
    new_id AS encounter_id,
    strftime(
        new_start + to_seconds(epoch(try_cast(COLUMNS('^(.*_at)$') AS TIMESTAMP) - began) * shrinkage),
        '%Y-%m-%dT%H:%M:%S'
    ) AS "\1"
FROM query_table(name)
JOIN copies USING (encounter_id);

-- Old enough for every study of adults.
CREATE VIEW new_patients AS
SELECT * REPLACE (getvariable('patient') AS patient_id, '1945-01-01' AS birth_date, NULL AS death_at)
FROM patients
LIMIT 1;

CREATE VIEW new_encounters AS FROM copied('encounters');
CREATE VIEW new_diagnoses AS FROM copied('diagnoses');
CREATE VIEW new_procedures AS FROM copied('procedures');
CREATE VIEW new_measurements AS FROM copied('measurements');
CREATE VIEW new_medications AS FROM copied('medications');
CREATE VIEW new_contacts AS FROM copied('contacts');

-- A fact names no encounter, so each copy gets any one, at its start.
CREATE VIEW new_facts AS
SELECT getvariable('patient') AS patient_id, name, value, strftime(new_start, '%Y-%m-%dT%H:%M:%S') AS known_at
FROM copies
JOIN (SELECT name, value, row_number() OVER (ORDER BY patient_id, name, known_at, value) - 1 AS place FROM facts)
    ON place = hash(new_id) % (SELECT count(*) FROM facts);
