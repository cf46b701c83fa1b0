-- A hash of the wider rows that may be learned from. Ids are left out, since they may be row numbers.
SELECT coalesce(sum(md5_number_lower(to_json(learned))), 0)::VARCHAR
FROM (
    SELECT * EXCLUDE (encounter_id)
    FROM cohort
    JOIN {{ features }} USING (encounter_id)
    WHERE split = 'train' AND label IS NOT NULL
) AS learned
