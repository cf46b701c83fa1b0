-- A flowsheet reaches its visit by INPATIENT_DATA_ID. The table is huge, so name the rows that you need.
SELECT
    visit.PAT_ID AS patient_id,
    visit.PAT_ENC_CSN_ID AS encounter_id,
    flowsheet_row.FLO_MEAS_NAME AS measure,
    charted.MEAS_VALUE AS value,
    charted.RECORDED_TIME AS measured_at
FROM IP_FLWSHT_MEAS charted
JOIN IP_FLO_GP_DATA flowsheet_row ON flowsheet_row.FLO_MEAS_ID = charted.FLO_MEAS_ID
JOIN IP_FLWSHT_REC sheet ON sheet.FSD_ID = charted.FSD_ID
JOIN PAT_ENC_HSP visit ON visit.INPATIENT_DATA_ID = sheet.INPATIENT_DATA_ID
WHERE charted.FLO_MEAS_ID IN ('5', '6', '8', '9', '10', '301')
