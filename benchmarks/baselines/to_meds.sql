-- One row per MEDS event. Diagnoses and procedures are known at discharge.
CREATE TABLE stays AS SELECT subject_id, hadm_id, admittime, dischtime FROM admissions;

CREATE VIEW events AS
SELECT subject_id::BIGINT AS subject_id, moment::TIMESTAMP AS time, code, NULL::FLOAT AS numeric_value
FROM (
    SELECT subject_id, admittime AS moment, 'ADMISSION' AS code FROM stays
    UNION ALL
    SELECT subject_id, dischtime, 'DISCHARGE' FROM stays
    UNION ALL
    SELECT subject_id, dod, 'MEDS_DEATH' FROM patients
    UNION ALL
    SELECT stays.subject_id, dischtime, 'DIAGNOSIS//' || icd_version || '//' || icd_code
    FROM diagnoses_icd JOIN stays USING (hadm_id)
    UNION ALL
    SELECT stays.subject_id, dischtime, 'PROCEDURE//' || icd_version || '//' || icd_code
    FROM procedures_icd JOIN stays USING (hadm_id)
    UNION ALL
    SELECT subject_id, starttime, 'MEDICATION//' || drug FROM prescriptions
)
WHERE moment IS NOT NULL;

-- An input without labs has none.
CREATE VIEW IF NOT EXISTS labevents AS
SELECT NULL AS subject_id, NULL AS charttime, NULL AS itemid, NULL AS valuenum WHERE false;

CREATE VIEW lab_events AS
SELECT subject_id::BIGINT, charttime::TIMESTAMP, 'LAB//' || itemid, valuenum::FLOAT FROM labevents;
