-- One row per chosen row of a prepared table, with the score that the study is compared with.
SELECT encounter_id, read_fact(_text.{{ header | identifier }}) AS score, false AS is_earlier
FROM eligibility
WHERE failed_step IS NULL
