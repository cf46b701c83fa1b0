-- One row per record whose latest version is merged into another. A later row that only deletes it leaves the
-- merge in force; a later row of any other kind without `merged_into` undoes it.
WITH stated AS (
    SELECT patient_id, merged_into
    FROM parsed
    WHERE merged_into <> patient_id
        -- Warehouses write these for "none".
        AND (merged_into NOT IN ('0', '-1') OR merged_into IN (SELECT patient_id FROM parsed WHERE _reason IS NULL))
),

-- The rule for versions reads this in place of all rows.
parsed AS (
    SELECT * REPLACE (false AS deleted)
    FROM parsed
    SEMI JOIN stated USING (patient_id)
    WHERE merged_into IS NOT NULL OR deleted IS NOT true
),

outdated AS (
    FROM ({% include "staging/versions.sql" %}) WHERE outcome <> 'rejected'
)

SELECT patient_id, merged_into, birth_date, death_at, _reason, _file, file_row_number
FROM parsed
ANTI JOIN outdated USING (_file, file_row_number)
SEMI JOIN stated USING (patient_id, merged_into)
-- A record with two latest rows that name different survivors is rejected, like any such tie.
QUALIFY count(DISTINCT merged_into) OVER (PARTITION BY patient_id) = 1
    AND row_number() OVER (PARTITION BY patient_id ORDER BY _reason NULLS FIRST, death_at, _file, file_row_number) = 1
