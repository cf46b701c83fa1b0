-- Emergency vitals. Triage has no time of its own, so it takes the arrival's.
-- Temperatures get no unit: most are Fahrenheit and a few Celsius, and their ranges don't overlap.
WITH charted AS (
    SELECT subject_id, stay_id, charttime, temperature, heartrate, resprate, o2sat, sbp, dbp, pain
    FROM vitalsign
    UNION ALL
    SELECT edstays.subject_id, stay_id, intime, temperature, heartrate, resprate, o2sat, sbp, dbp, pain
    FROM triage
    JOIN edstays USING (stay_id)
)

SELECT subject_id AS patient_id, stay_id AS encounter_id, measure, value, charttime AS measured_at
FROM charted
UNPIVOT (value FOR measure IN (
    temperature, heartrate AS heart_rate, resprate AS respiratory_rate, o2sat AS spo2, sbp, dbp, pain
))
-- Pain is free text, and often a word.
WHERE measure <> 'pain' OR read_number(value) IS NOT NULL
