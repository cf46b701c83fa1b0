-- One row per contact serial number, with names for its category numbers. A visit that was called off is left out.
SELECT
    visit.PAT_ENC_CSN_ID AS encounter_id,
    visit.PAT_ID AS patient_id,
    pat_class.NAME AS kind,
    COALESCE(visit.INP_ADM_DATE, visit.HOSP_ADMSN_TIME) AS started_at,
    visit.HOSP_DISCH_TIME AS ended_at,
    disposition.NAME AS disposition,
    admission_type.NAME AS planned,
    department.DEPARTMENT_NAME AS unit,
    visit.ACUITY_LEVEL_C AS acuity
FROM PAT_ENC_HSP visit
LEFT JOIN ZC_PAT_CLASS pat_class ON pat_class.ADT_PAT_CLASS_C = visit.ADT_PAT_CLASS_C
LEFT JOIN ZC_DISCH_DISP disposition ON disposition.DISCH_DISP_C = visit.DISCH_DISP_C
LEFT JOIN ZC_HOSP_ADMSN_TYPE admission_type ON admission_type.HOSP_ADMSN_TYPE_C = visit.HOSP_ADMSN_TYPE_C
LEFT JOIN CLARITY_DEP department ON department.DEPARTMENT_ID = visit.DEPARTMENT_ID
WHERE COALESCE(visit.ADMIT_CONF_STAT_C, 1) NOT IN (2, 3) AND visit.HOSP_ADMSN_TIME IS NOT NULL
