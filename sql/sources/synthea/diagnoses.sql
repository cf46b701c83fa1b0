-- A condition's start is its onset, not when it became known, so one with an encounter takes that one's end.
SELECT
    patient AS patient_id,
    encounter AS encounter_id,
    coalesce(system, 'snomed') AS system,
    code,
    NULL AS rank,
    if(encounter IS NULL, start, NULL) AS recorded_at
FROM conditions

UNION ALL

-- A lasting condition is recorded once. Later stays for it carry it only as their reason.
SELECT patient, id, 'snomed', reasoncode, 1, NULL
FROM encounters
WHERE reasoncode IS NOT NULL AND code <> '308646001'
