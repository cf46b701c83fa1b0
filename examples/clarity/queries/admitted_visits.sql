-- An emergency visit that ends in admission keeps its contact serial number, and takes the stay's class.
-- Its hours in the department are an encounter of their own here.
SELECT
    visit.PAT_ENC_CSN_ID AS csn,
    visit.PAT_ID AS patient_id,
    visit.ADT_ARRIVAL_TIME AS started_at,
    visit.ED_DEPARTURE_TIME AS ended_at,
    visit.ACUITY_LEVEL_C AS acuity
FROM PAT_ENC_HSP visit
JOIN ZC_PAT_CLASS pat_class ON pat_class.ADT_PAT_CLASS_C = visit.ADT_PAT_CLASS_C
WHERE pat_class.NAME IN ('Inpatient', 'Observation')
    AND visit.ED_DEPARTURE_TIME IS NOT NULL
    AND COALESCE(visit.ADMIT_CONF_STAT_C, 1) NOT IN (2, 3)
