-- Hospital stays. OBSERVATION ADMIT is an admission, unlike the three other kinds of observation.
WITH last_units AS (
    SELECT hadm_id, arg_max(careunit, (intime, careunit)) AS unit
    FROM transfers
    -- Patients only pass through these.
    WHERE careunit NOT IN ('', 'Emergency Department', 'Discharge Lounge', 'UNKNOWN', 'Unknown')
    GROUP BY hadm_id
),

last_services AS (
    SELECT hadm_id, arg_max(curr_service, (transfertime, curr_service)) AS service FROM services GROUP BY hadm_id
)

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
    admission_location AS arrival_mode,
    unit,
    service
FROM admissions
LEFT JOIN last_units USING (hadm_id)
LEFT JOIN last_services USING (hadm_id)
