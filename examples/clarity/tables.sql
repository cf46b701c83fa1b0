-- The simulated hospital in Clarity's shape, for fill.py. This is DuckDB's SQL. The category numbers are made up.

CREATE TEMP MACRO simulated(name) AS TABLE
    SELECT DISTINCT * FROM read_csv(getvariable('extract') || '/' || name || '.csv', all_varchar = true);

CREATE TABLE SIMULATED AS SELECT 'No real patient is in this database.' AS NOTE;

-- Categories

CREATE TABLE ZC_SEX AS FROM (VALUES (1, 'Female'), (2, 'Male')) AS _ (RCPT_MEM_SEX_C, NAME);

CREATE TABLE ZC_PAT_CLASS AS
FROM (VALUES ('101', 'Inpatient'), ('103', 'Emergency'), ('104', 'Observation')) AS _ (ADT_PAT_CLASS_C, NAME);

CREATE TABLE ZC_HOSP_ADMSN_TYPE AS FROM (VALUES ('1', 'Emergency'), ('3', 'Elective')) AS _ (HOSP_ADMSN_TYPE_C, NAME);

CREATE TABLE ZC_CONF_STAT AS FROM (VALUES (1, 'Confirmed'), (3, 'Canceled'), (4, 'Completed')) AS _ (ADMIT_CONF_STAT_C, NAME);

CREATE TABLE ZC_ACUITY_LEVEL AS
FROM (VALUES (1, 'Immediate'), (2, 'Emergent'), (3, 'Urgent'), (4, 'Less Urgent'), (5, 'Non-Urgent')) AS _ (ACUITY_LEVEL_C, NAME);

CREATE TEMP TABLE dispositions AS FROM (
    VALUES
        ('1', 'Home or Self Care', ['home', '01']),
        ('2', 'Short Term Hospital', ['transferred', '02']),
        ('3', 'Skilled Nursing Facility', ['facility', '03']),
        ('6', 'Home-Health Care Svc', ['home_health', '06']),
        ('7', 'Left Against Medical Advice', ['against_advice', '07']),
        ('9', 'Admitted as an Inpatient', ['admitted', '09']),
        ('20', 'Expired', ['died', '20']),
        ('50', 'Hospice/Home', ['hospice', '50']),
        ('200', 'Left Without Being Seen', ['left_unseen'])
) AS _ (DISCH_DISP_C, NAME, spellings);

CREATE TABLE ZC_DISCH_DISP AS SELECT DISCH_DISP_C, NAME FROM dispositions;

-- Patients and visits

CREATE TEMP TABLE people AS FROM simulated('patients');

CREATE TABLE PATIENT AS
SELECT
    patient_id AS PAT_ID,
    (5000000 + row_number() OVER (ORDER BY patient_id))::VARCHAR AS PAT_MRN_ID,
    birth_date::TIMESTAMP AS BIRTH_DATE,
    death_at::TIMESTAMP AS DEATH_DATE,
    CASE sex WHEN 'F' THEN 1 WHEN 'M' THEN 2 END AS SEX_C
FROM people;

-- A column of times can't hold the simulated typing errors.
CREATE TEMP TABLE encounters AS
SELECT * REPLACE (replace(started_at, 'O', '0')::TIMESTAMP AS started_at, ended_at::TIMESTAMP AS ended_at)
FROM simulated('encounters')
WHERE kind IN ('emergency', 'inpatient', 'observation');

-- An emergency visit and the stay that it led to have one contact serial number.
CREATE TEMP TABLE admitted AS
SELECT visit.encounter_id AS visit_id, arg_min(stay.encounter_id, stay.started_at) AS stay_id
FROM encounters AS visit
JOIN encounters AS stay
    ON stay.patient_id = visit.patient_id AND stay.kind <> 'emergency'
    AND stay.started_at BETWEEN visit.started_at AND visit.ended_at + INTERVAL 6 HOUR
WHERE visit.kind = 'emergency' AND visit.disposition IN ('admitted', '09')
GROUP BY visit_id
QUALIFY row_number() OVER (PARTITION BY stay_id ORDER BY visit_id) = 1;

-- The three series of numbers overlap, so that a join on the wrong one finds rows.
CREATE TEMP TABLE contacts AS
SELECT
    own.*,
    visit,
    700000000 + row_number() OVER (ORDER BY own.started_at, own.encounter_id) AS csn,
    700000000 + row_number() OVER (ORDER BY own.encounter_id) AS account,
    (700000000 + row_number() OVER (ORDER BY own.encounter_id DESC))::VARCHAR AS data_id
FROM encounters AS own
LEFT JOIN admitted ON stay_id = own.encounter_id
LEFT JOIN encounters AS visit ON visit.encounter_id = coalesce(visit_id, if(own.kind = 'emergency', own.encounter_id, NULL))
WHERE own.encounter_id NOT IN (SELECT visit_id FROM admitted);

CREATE TEMP VIEW contact_of AS
SELECT unnest(list_distinct([encounter_id, visit.encounter_id])) AS encounter_id, csn, data_id FROM contacts;

CREATE TABLE CLARITY_DEP AS
SELECT row_number() OVER (ORDER BY unit) AS DEPARTMENT_ID, unit AS DEPARTMENT_NAME
FROM (SELECT DISTINCT unit FROM contacts WHERE unit IS NOT NULL);

CREATE TABLE PAT_ENC_HSP AS
SELECT
    csn AS PAT_ENC_CSN_ID,
    patient_id AS PAT_ID,
    account AS HSP_ACCOUNT_ID,
    data_id AS INPATIENT_DATA_ID,
    CASE kind WHEN 'inpatient' THEN '101' WHEN 'emergency' THEN '103' ELSE '104' END AS ADT_PAT_CLASS_C,
    if(ended_at IS NULL, 1, 4) AS ADMIT_CONF_STAT_C,
    if(planned = 'true', '3', '1') AS HOSP_ADMSN_TYPE_C,
    visit.started_at AS ADT_ARRIVAL_TIME,
    coalesce(visit.started_at, started_at) AS HOSP_ADMSN_TIME,
    visit.ended_at AS ED_DEPARTURE_TIME,
    if(kind = 'inpatient', started_at, NULL) AS INP_ADM_DATE,
    ended_at AS HOSP_DISCH_TIME,
    DISCH_DISP_C,
    try_cast(visit.acuity AS INTEGER) AS ACUITY_LEVEL_C,
    DEPARTMENT_ID
FROM contacts
LEFT JOIN dispositions ON list_contains(spellings, disposition)
LEFT JOIN CLARITY_DEP ON DEPARTMENT_NAME = unit;

-- Every twentieth stay is followed by an admission that was booked and called off.
INSERT INTO PAT_ENC_HSP BY NAME
SELECT
    csn + 100000000 AS PAT_ENC_CSN_ID,
    patient_id AS PAT_ID,
    '101' AS ADT_PAT_CLASS_C,
    3 AS ADMIT_CONF_STAT_C,
    ended_at + INTERVAL 9 DAY AS HOSP_ADMSN_TIME
FROM contacts
WHERE kind = 'inpatient' AND csn % 20 = 0 AND ended_at < (SELECT max(started_at) - INTERVAL 10 DAY FROM contacts);

-- Codes belong to the hospital account

CREATE TABLE HSP_ACCOUNT AS SELECT account AS HSP_ACCOUNT_ID, patient_id AS PAT_ID, csn AS PRIM_ENC_CSN_ID FROM contacts;

CREATE TEMP TABLE coded AS
SELECT account, rank::INTEGER AS rank, regexp_replace(upper(replace(code, '.', '')), '^(...)(.)', '\1.\2') AS code
FROM simulated('diagnoses')
JOIN contacts USING (encounter_id);

CREATE TABLE CLARITY_EDG AS
SELECT 10000 + row_number() OVER (ORDER BY hash(code)) AS DX_ID, code AS CURRENT_ICD10_LIST FROM (SELECT DISTINCT code FROM coded);

CREATE TABLE HSP_ACCT_DX_LIST AS
SELECT account AS HSP_ACCOUNT_ID, row_number() OVER (PARTITION BY account ORDER BY rank, code) AS LINE, DX_ID
FROM coded
JOIN CLARITY_EDG ON CURRENT_ICD10_LIST = code;

CREATE TEMP TABLE done AS
SELECT account, code, performed_at FROM simulated('procedures') JOIN contacts USING (encounter_id) WHERE system = 'icd10';

CREATE TABLE CL_ICD_PX AS
SELECT (row_number() OVER (ORDER BY code))::VARCHAR AS ICD_PX_ID, code AS REF_BILL_CODE FROM (SELECT DISTINCT code FROM done);

CREATE TABLE HSP_ACCT_PX_LIST AS
SELECT
    account AS HSP_ACCOUNT_ID,
    row_number() OVER (PARTITION BY account ORDER BY performed_at, code) AS LINE,
    ICD_PX_ID AS FINAL_ICD_PX_ID,
    performed_at::DATE::TIMESTAMP AS PROC_DATE
FROM done
JOIN CL_ICD_PX ON REF_BILL_CODE = code;

-- Flowsheets have no units: temperature is in Fahrenheit, and a blood pressure is one text.

CREATE TEMP TABLE measured AS
SELECT * REPLACE (try_cast(value AS DOUBLE) AS value, measured_at::TIMESTAMP AS measured_at, resulted_at::TIMESTAMP AS resulted_at)
FROM simulated('measurements')
JOIN contact_of USING (encounter_id);

CREATE TEMP TABLE flowsheet_rows AS FROM (
    VALUES
        ('5', 'BLOOD PRESSURE', 'sbp'), ('6', 'TEMPERATURE', 'temperature'), ('8', 'PULSE', 'heart_rate'),
        ('9', 'RESPIRATIONS', 'respiratory_rate'), ('10', 'PULSE OXIMETRY', 'spo2'), ('301', 'PAIN SCORE', 'pain'),
        ('302', 'R OXYGEN DEVICE', 'spo2')
) AS _ (FLO_MEAS_ID, FLO_MEAS_NAME, measure);

CREATE TABLE IP_FLO_GP_DATA AS SELECT FLO_MEAS_ID, FLO_MEAS_NAME FROM flowsheet_rows;

CREATE TEMP TABLE charted AS
SELECT
    dense_rank() OVER (ORDER BY data_id, measured_at::DATE)::VARCHAR AS sheet,
    data_id,
    patient_id,
    FLO_MEAS_ID,
    measured_at,
    CASE
        WHEN FLO_MEAS_ID = '302' THEN 'None (Room air)'
        WHEN measure = 'sbp' THEN value::INTEGER || '/' || coalesce(diastolic::INTEGER::VARCHAR, '')
        WHEN measure = 'temperature' AND value < 50 THEN round(value * 1.8 + 32, 1)::VARCHAR
        ELSE value::VARCHAR
    END AS text
FROM measured
JOIN flowsheet_rows USING (measure)
LEFT JOIN (SELECT csn, measured_at, min(value) AS diastolic FROM measured WHERE measure = 'dbp' GROUP BY ALL) USING (csn, measured_at);

CREATE TABLE IP_FLWSHT_REC AS
SELECT DISTINCT sheet AS FSD_ID, data_id AS INPATIENT_DATA_ID, patient_id AS PAT_ID, measured_at::DATE::TIMESTAMP AS RECORD_DATE
FROM charted;

CREATE TABLE IP_FLWSHT_MEAS AS
SELECT
    sheet AS FSD_ID,
    row_number() OVER (PARTITION BY sheet ORDER BY measured_at, FLO_MEAS_ID) AS LINE,
    FLO_MEAS_ID,
    measured_at AS RECORDED_TIME,
    text AS MEAS_VALUE
FROM charted;

-- Labs

CREATE TEMP TABLE components AS
SELECT row_number() OVER (ORDER BY measure) + 1500 AS COMPONENT_ID, * FROM (
    VALUES
        ('SODIUM', 'sodium'), ('POTASSIUM', 'potassium'), ('CO2', 'bicarbonate'), ('CREATININE, SERUM', 'creatinine'),
        ('GLUCOSE', 'glucose'), ('HCT', 'hematocrit'), ('WBC COUNT', 'wbc'), ('ALBUMIN', 'albumin'), ('APTT', 'ptt'),
        ('INR', 'inr'), ('LACTIC ACID', 'lactate'), ('HEMOGLOBIN A1C', 'hba1c'), ('TROPONIN', 'troponin')
) AS _ (NAME, measure);

CREATE TABLE CLARITY_COMPONENT AS SELECT COMPONENT_ID, NAME FROM components;

CREATE TABLE ORDER_RESULTS AS
SELECT
    dense_rank() OVER (ORDER BY csn, measured_at) AS ORDER_PROC_ID,
    row_number() OVER (PARTITION BY csn, measured_at ORDER BY COMPONENT_ID) AS LINE,
    patient_id AS PAT_ID,
    csn AS PAT_ENC_CSN_ID,
    COMPONENT_ID,
    coalesce(value::VARCHAR, 'See comment') AS ORD_VALUE,
    coalesce(value, 9999999) AS ORD_NUM_VALUE,
    unit AS REFERENCE_UNIT,
    coalesce(resulted_at, measured_at) AS RESULT_TIME
FROM measured
JOIN components USING (measure);
