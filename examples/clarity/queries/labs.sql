-- ORD_NUM_VALUE is 9999999 where the result is not a number, so the text is read.
SELECT
    lab.PAT_ID AS patient_id,
    lab.PAT_ENC_CSN_ID AS encounter_id,
    component.NAME AS measure,
    lab.ORD_VALUE AS value,
    lab.REFERENCE_UNIT AS unit,
    lab.RESULT_TIME AS measured_at
FROM ORDER_RESULTS lab
LEFT JOIN CLARITY_COMPONENT component ON component.COMPONENT_ID = lab.COMPONENT_ID
