-- How many of a prepared table's chosen or wider rows have each fault that stops its study.
SELECT
    count(*) - count(encounter_id) AS without_id,
    count(encounter_id) - count(DISTINCT encounter_id) AS repeated_id,
    count(*) FILTER (patient_id IS NULL AND encounter_id IS NOT NULL) AS without_patient,
    count(time_text) - count(read_time(time_text)) AS unreadable_time,
    count(label_text) - count(read_flag(label_text)) AS other_label
FROM eligibility
WHERE failed_step IS NULL OR is_wider
