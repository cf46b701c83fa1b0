SELECT
    patient.PAT_ID AS patient_id,
    patient.BIRTH_DATE AS birth_date,
    patient.DEATH_DATE AS death_at,
    sex.NAME AS sex
FROM PATIENT patient
LEFT JOIN ZC_SEX sex ON sex.RCPT_MEM_SEX_C = patient.SEX_C
