SELECT
    account.PAT_ID AS patient_id,
    account.PRIM_ENC_CSN_ID AS encounter_id,
    px.REF_BILL_CODE AS code,
    listed.PROC_DATE AS performed_at
FROM HSP_ACCT_PX_LIST listed
LEFT JOIN HSP_ACCOUNT account ON account.HSP_ACCOUNT_ID = listed.HSP_ACCOUNT_ID
LEFT JOIN CL_ICD_PX px ON px.ICD_PX_ID = listed.FINAL_ICD_PX_ID
