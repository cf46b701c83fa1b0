-- One row per episode and list that one of its procedures is on. A procedure belongs to its encounter, or without one
-- to those whose dates hold it. A list may also look `days_before` the start.
WITH done AS (
    SELECT listed.*, coalesce(performed_at, own.ended_at)::DATE AS day
    FROM (FROM recorded_procedures JOIN matching_procedures USING (system, code)) AS listed
    LEFT JOIN episode_members AS own USING (encounter_id, patient_id)
),

coded_in_icd9 AS (
    SELECT patient_id FROM diagnoses SEMI JOIN (FROM done WHERE is_inferred) USING (patient_id) WHERE system = 'icd9'
)

SELECT DISTINCT record.episode_id AS encounter_id, list, criterion, way, needed, is_barred
FROM done
JOIN episode_members AS record USING (patient_id)
WHERE (
        coalesce(done.encounter_id = record.encounter_id, day BETWEEN started_at::DATE AND coalesce(ended_at, started_at)::DATE)
        OR (days_before > 0 AND started_at::DATE - day BETWEEN 0 AND days_before)
    )
    -- Three or four digits without a system may be a local code, unless the patient has ICD-9 diagnoses.
    AND (system <> 'icd9' OR NOT is_inferred OR patient_id IN (FROM coded_in_icd9))
