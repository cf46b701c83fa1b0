-- Hospital stays. OBSERVATION ADMIT is an admission, unlike the three other kinds of observation.
SELECT
    hadm_id AS encounter_id,
    subject_id AS patient_id,
    if(
        admission_type IN ('EU OBSERVATION', 'DIRECT OBSERVATION', 'AMBULATORY OBSERVATION'), 'observation', 'inpatient'
    ) AS kind,
    admittime AS started_at,
    dischtime AS ended_at,
    CASE
        WHEN hospital_expire_flag = '1' THEN 'died'
        WHEN discharge_location = 'HOME HEALTH CARE' THEN 'home_health'
        WHEN discharge_location = 'ACUTE HOSPITAL' THEN 'transferred'
        WHEN discharge_location IN (
            'SKILLED NURSING FACILITY', 'REHAB', 'CHRONIC/LONG TERM ACUTE CARE', 'PSYCH FACILITY', 'ASSISTED LIVING'
        ) THEN 'facility'
        WHEN discharge_location IN ('OTHER FACILITY', 'HEALTHCARE FACILITY') THEN 'other'
        -- HOME, HOSPICE, AGAINST ADVICE and DIED are the standard names already.
        ELSE discharge_location
    END AS disposition,
    admission_type IN ('ELECTIVE', 'SURGICAL SAME DAY ADMISSION') AS planned,
    insurance AS payer,
    admission_location AS arrival_mode
FROM admissions
