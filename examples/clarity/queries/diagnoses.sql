-- The coders' final diagnoses belong to the hospital account, and go to its main visit. Line 1 is the principal one.
SELECT
    account.PAT_ID AS patient_id,
    account.PRIM_ENC_CSN_ID AS encounter_id,
    diagnosis.CURRENT_ICD10_LIST AS code,
    listed.LINE AS line_number
FROM HSP_ACCT_DX_LIST listed
LEFT JOIN HSP_ACCOUNT account ON account.HSP_ACCOUNT_ID = listed.HSP_ACCOUNT_ID
LEFT JOIN CLARITY_EDG diagnosis ON diagnosis.DX_ID = listed.DX_ID
