-- The simulated hospital without its flawed encounters, for each shape to start from.
CREATE TEMP MACRO simulated(name) AS TABLE
    SELECT DISTINCT * FROM read_csv(getvariable('extract') || '/' || name || '.csv', all_varchar = true);

CREATE TEMP TABLE people AS
SELECT * REPLACE (birth_date::DATE AS birth_date, death_at::TIMESTAMP AS death_at), patient_id[2:]::INTEGER AS person
FROM simulated('patients');

CREATE TEMP TABLE visits AS
SELECT
    * REPLACE (try_cast(started_at AS TIMESTAMP) AS started_at, ended_at::TIMESTAMP AS ended_at),
    row_number() OVER (ORDER BY encounter_id) AS number,
    row_number() OVER (ORDER BY hash(encounter_id)) AS account,
    row_number() OVER (PARTITION BY kind = 'emergency' ORDER BY encounter_id) AS number_of_kind,
    CASE
        WHEN disposition IN ('home', '01') THEN 'Home'
        WHEN disposition IN ('transferred', '02') THEN 'Acute care hospital'
        WHEN disposition IN ('facility', '03') THEN 'SNF'
        WHEN disposition IN ('home_health', '06') THEN 'Home with home health'
        WHEN disposition IN ('against_advice', '07') THEN 'AMA'
        WHEN disposition IN ('admitted', '09') THEN 'Admit'
        WHEN disposition IN ('died', '20') THEN 'Expired'
        WHEN disposition IN ('hospice', '50') THEN 'Hospice'
        WHEN disposition = 'left_unseen' THEN 'LWBS'
    END AS worded
FROM simulated('encounters') JOIN people USING (patient_id)
WHERE kind IN ('emergency', 'inpatient', 'observation') AND try_cast(started_at AS TIMESTAMP) IS NOT NULL;

CREATE TEMP TABLE codes AS
SELECT encounter_id, upper(code) AS code, row_number() OVER (PARTITION BY encounter_id ORDER BY rank::INTEGER, code) AS line
FROM simulated('diagnoses');

CREATE TEMP TABLE results AS
SELECT encounter_id, measure, value::DOUBLE AS value, measured_at::TIMESTAMP AS measured_at
FROM simulated('measurements')
WHERE unit NOT IN ('see note', '[degF]', 'umol/L') AND NOT (measure = 'glucose' AND unit = 'mmol/L');

CREATE TEMP MACRO result(name, measure, value) AS max(value) FILTER (measure = name);
