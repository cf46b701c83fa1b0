-- A star schema: numbers in place of words, deaths in a table of their own, and visits that never took place.
CREATE TABLE dim_patient AS SELECT person AS id, birth_date AS date_of_birth, if(sex = 'F', 1, 2) AS gender_id FROM people;

CREATE TABLE dim_gender AS FROM (VALUES (1, 'Female'), (2, 'Male')) AS _ (id, name);

CREATE TABLE death_registry AS SELECT person AS patient_id, death_at AS death_date FROM people WHERE death_at IS NOT NULL;

CREATE TABLE dim_encounter_type AS
FROM (VALUES (1, 'Inpatient'), (2, 'Emergency Room'), (3, 'Observation')) AS _ (encounter_type_id, description);

CREATE TABLE dim_disposition AS
SELECT row_number() OVER (ORDER BY worded) AS disposition_id, worded AS label FROM (SELECT DISTINCT worded FROM visits WHERE worded > '');

CREATE TABLE fact_encounter AS
SELECT
    number AS id, person AS patient_id, list_position(['inpatient', 'emergency', 'observation'], kind) AS encounter_type_id,
    started_at AS start_ts, ended_at AS end_ts, disposition_id, if(planned = 'true', 'Scheduled', 'Urgent') AS admission_priority,
    'Finished' AS encounter_status
FROM visits LEFT JOIN dim_disposition ON label = worded
UNION ALL
SELECT number + 1000000, person, 1, ended_at + INTERVAL 1 HOUR, NULL, NULL, 'Urgent', 'Cancelled' FROM visits WHERE number % 30 = 0 AND ended_at IS NOT NULL;

CREATE TABLE dim_diagnosis AS
SELECT 100 + row_number() OVER (ORDER BY code) AS diagnosis_key, code AS icd10_code FROM (SELECT DISTINCT code FROM codes);

CREATE TABLE fact_diagnosis AS
SELECT
    number AS encounter_id, diagnosis_key, line = 1 AS is_primary,
    row_number() OVER (PARTITION BY number ORDER BY diagnosis_key) AS line
FROM codes JOIN visits USING (encounter_id) JOIN dim_diagnosis ON icd10_code = code;

CREATE TABLE fact_vitals AS
SELECT
    number AS encounter_id, measured_at AS taken_at, result('heart_rate', measure, value) AS hr,
    result('sbp', measure, value) AS bp_sys, 2816 AS weight
FROM results JOIN visits USING (encounter_id)
GROUP BY number, measured_at;
