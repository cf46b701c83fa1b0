-- Hospital stays. OBSERVATION ADMIT is an admission, unlike the three other kinds of observation.
SELECT
    hadm_id AS encounter_id,
    subject_id AS patient_id,
    if(
        admission_type IN ('EU OBSERVATION', 'DIRECT OBSERVATION', 'AMBULATORY OBSERVATION'), 'observation', 'inpatient'
    ) AS kind,
    admittime AS started_at,
    dischtime AS ended_at,
    if(hospital_expire_flag = '1', 'died', discharge_location) AS disposition,
    admission_type IN ('ELECTIVE', 'SURGICAL SAME DAY ADMISSION') AS planned,
    insurance AS payer,
    admission_location AS arrival_mode
FROM admissions
