-- Simulated facts: 500 results for each patient, 100 for each stay.
CREATE VIEW people AS SELECT 10000000 + i AS who, 1940 + i % 60 AS born FROM range(getvariable('rows') // 500 + 1) AS t (i);
CREATE VIEW stays AS
    SELECT 20000000 + i AS stay, 10000000 + i // 5 AS who, TIMESTAMP '2022-01-01' + to_seconds(hash(i) % 90000000) AS t0,
        t0 + INTERVAL 2 DAY AS t1
    FROM range(getvariable('rows') // 100 + 1) AS t (i);
CREATE VIEW results AS
    SELECT i, 10000000 + i // 500 AS who, 20000000 + i // 100 AS stay, 'mg/dL' AS unit, 1 + hash(i) % 400 / 10 AS amount,
        ['2345-7', '2160-0', '3094-0'][i % 3 + 1] AS loinc, [50931, 50912, 51006][i % 3 + 1] AS item,
        TIMESTAMP '2022-01-01' + to_seconds(hash(i // 100) % 90000000 + i % 100 * 613) AS t
    FROM range(getvariable('rows')) AS t (i);
CREATE MACRO utc(t) AS strftime(t, '%Y-%m-%dT%H:%M:%SZ');

-- One view for each file of each format.
CREATE VIEW "native/patients.csv" AS
    SELECT who patient_id, born || '-01-01' birth_date, 'F' sex FROM people;
CREATE VIEW "native/encounters.csv" AS
    SELECT stay encounter_id, who patient_id, 'inpatient' kind, t0 started_at, t1 ended_at FROM stays;
CREATE VIEW "native/measurements.csv" AS
    SELECT who patient_id, stay encounter_id, loinc measure, amount AS value, unit, t measured_at FROM results;

CREATE VIEW "parquet/patients.parquet" AS FROM "native/patients.csv";
CREATE VIEW "parquet/encounters.parquet" AS FROM "native/encounters.csv";
CREATE VIEW "parquet/measurements.parquet" AS FROM "native/measurements.csv";

CREATE VIEW "mimic-iv/patients.csv" AS
    SELECT who subject_id, 'F' gender, 2022 - born anchor_age, 2022 anchor_year, NULL dod FROM people;
CREATE VIEW "mimic-iv/admissions.csv" AS
    SELECT who subject_id, stay hadm_id, t0 admittime, t1 dischtime, 'URGENT' admission_type, ''
        admission_location, 'HOME' discharge_location, '' insurance, '' marital_status, '' race, 0
        hospital_expire_flag FROM stays;
CREATE VIEW "mimic-iv/labevents.csv" AS
    SELECT i labevent_id, who subject_id, stay hadm_id, item itemid, t charttime, t + INTERVAL 1 HOUR storetime,
        amount AS value, amount valuenum, unit valueuom FROM results;

CREATE VIEW "omop/person.csv" AS
    SELECT who person_id, 8532 gender_concept_id, born year_of_birth, 0 race_concept_id, 0 ethnicity_concept_id
        FROM people;
CREATE VIEW "omop/visit_occurrence.csv" AS
    SELECT stay visit_occurrence_id, who person_id, 9201 visit_concept_id, t0::DATE visit_start_date, t1::DATE
        visit_end_date, 32817 visit_type_concept_id FROM stays;
CREATE VIEW "omop/measurement.csv" AS
    SELECT i measurement_id, who person_id, item measurement_concept_id, t::DATE measurement_date, t
        measurement_datetime, amount value_as_number, stay visit_occurrence_id, loinc measurement_source_value,
        unit unit_source_value FROM results;

CREATE VIEW "synthea/patients.csv" AS
    SELECT who id, born || '-01-01' birthdate, NULL deathdate, 'F' gender, '' race, '' ethnicity, '' marital
        FROM people;
CREATE VIEW "synthea/encounters.csv" AS
    SELECT stay id, utc(t0) AS start, utc(t1) stop, who patient, 'inpatient' encounterclass, 1 code, NULL
        reasoncode FROM stays;
CREATE VIEW "synthea/observations.csv" AS
    SELECT utc(t) date, who patient, stay encounter, loinc code, amount AS value, unit units, 'numeric' AS type
        FROM results;

CREATE VIEW "fhir/Patient.ndjson" AS
    SELECT 'Patient' resourceType, who::VARCHAR id, born::VARCHAR birthDate FROM people;
CREATE VIEW "fhir/Encounter.ndjson" AS
    SELECT 'Encounter' resourceType, stay::VARCHAR id, 'finished' status, {code: 'IMP'} AS class, {reference:
        'Patient/' || who} subject, {start: utc(t0), 'end': utc(t1)} AS period FROM stays;
CREATE VIEW "fhir/Observation.ndjson" AS
    SELECT 'Observation' resourceType, i::VARCHAR id, 'final' status, utc(t) effectiveDateTime, {coding:
        [{system: 'http://loinc.org', code: loinc}]} code, {value: amount, code: unit} valueQuantity,
        {reference: 'Patient/' || who} subject, {reference: 'Encounter/' || stay} encounter FROM results;
