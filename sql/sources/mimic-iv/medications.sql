SELECT subject_id AS patient_id, hadm_id AS encounter_id, drug AS name, route, starttime AS ordered_at
FROM prescriptions
UNION ALL
-- A dispensing has a row for each code of its drug.
SELECT subject_id, stay_id, name, NULL, charttime
FROM pyxis
GROUP BY subject_id, stay_id, name, charttime, med_rn
