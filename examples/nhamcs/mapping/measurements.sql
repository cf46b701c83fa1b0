-- The vitals taken at triage, a minute after the arrival.
SELECT
    visit_id AS patient_id,
    patient_id AS encounter_id,
    measure,
    if(measure = 'temperature', recorded::DOUBLE / 10, recorded::DOUBLE) AS value,
    if(measure = 'temperature', '[degF]', NULL) AS unit,
    arrived_at + INTERVAL 1 MINUTE AS measured_at
FROM visits
UNPIVOT (recorded FOR measure IN (
    tempf AS temperature,
    pulse AS heart_rate,
    respr AS respiratory_rate,
    bpsys AS sbp,
    bpdias AS dbp,
    popct AS spo2,
    painscale AS pain
))
-- In a pulse or a pressure, 998 means that it was found by Doppler.
WHERE recorded NOT LIKE '-%' AND (recorded <> '998' OR measure = 'temperature')
