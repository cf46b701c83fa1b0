-- One row per record of a person who has several, with the id that survives: the end of the chain of merges,
-- or the lowest id of a circle. `death_at` is the earliest on any merged record.
WITH RECURSIVE reached (patient_id, other_id) AS (
    SELECT patient_id, merged_into FROM links
    UNION
    SELECT reached.patient_id, links.merged_into FROM reached JOIN links ON links.patient_id = reached.other_id
),

survivors AS (
    SELECT patient_id, min(other_id) AS survivor_id
    FROM reached
    WHERE other_id NOT IN (SELECT patient_id FROM links)
        OR other_id IN (SELECT patient_id FROM reached WHERE other_id = patient_id)
    GROUP BY patient_id
),

-- Survivors whose own rows settle the matter: one of them is staged, or the latest deletes the id.
settled AS (
    SELECT patient_id
    FROM parsed
    SEMI JOIN survivors ON survivors.survivor_id = parsed.patient_id
    ANTI JOIN links USING (patient_id)
    LEFT JOIN repeated USING (_file, file_row_number)
    GROUP BY patient_id
    HAVING bool_or(outcome IS NULL AND _reason IS NULL) OR bool_and(coalesce(outcome, '') IN ('duplicate', 'superseded'))
),

merged AS (
    SELECT
        patient_id,
        survivor_id,
        birth_date,
        min(death_at) OVER (PARTITION BY survivor_id) AS death_at,
        _file,
        file_row_number,
        -- For any other survivor, one merged record is staged under its id.
        survivor_id NOT IN (FROM settled) AND row_number() OVER (
            PARTITION BY survivor_id ORDER BY _reason IS NOT NULL, patient_id <> survivor_id, patient_id
        ) = 1 AS stands_in
    FROM links
    JOIN survivors USING (patient_id)
)

FROM merged
UNION ALL BY NAME
SELECT DISTINCT survivor_id AS patient_id, survivor_id, death_at
FROM merged
WHERE survivor_id NOT IN (SELECT patient_id FROM links)
