-- Each procedure as it is recorded, under the system `other`, and once more if its code is ICD's.
SELECT patient_id, encounter_id, performed_at, 'other' AS system, upper(code) AS code, false AS is_inferred
FROM procedures
UNION ALL BY NAME
FROM (
    {% include "cohorts/planned/icd_procedures.sql" %}

)
