-- The claims have no discharge status, so it is derived.
SELECT
    clm_id AS encounter_id,
    desynpuf_id AS patient_id,
    'inpatient' AS kind,
    clm_admsn_dt AS started_at,
    nch_bene_dschrg_dt AS ended_at
FROM stays
