-- How many rows each rule rejected or lost a value of. A value is quoted only when 11 rows or more share it.
WITH noted AS (
    SELECT _notes, count(*) AS rows
    FROM parsed
    ANTI JOIN dropped USING (_file, file_row_number)
    WHERE _notes <> ''
    GROUP BY _notes
),

findings AS (
    SELECT reason AS check_name, 'error' AS severity, count(*) AS rows
    FROM dropped WHERE outcome = 'rejected' GROUP BY reason
    UNION ALL
    SELECT 'malformed line', 'error', count(*) FROM malformed
    UNION ALL
    SELECT note, 'warning', sum(rows)::BIGINT
    FROM (SELECT unnest(string_split(_notes, '|')) AS note, rows FROM noted)
    WHERE note <> ''
    GROUP BY note
    UNION ALL
    SELECT 'unmapped ' || _unmapped, if(bool_and(_reason IS NOT NULL), 'error', 'warning'), count(*)
    FROM parsed WHERE _unmapped IS NOT NULL GROUP BY _unmapped HAVING count(*) >= 11
    QUALIFY row_number() OVER (ORDER BY count(*) DESC, _unmapped) <= 10
)

SELECT * FROM findings WHERE rows > 0 ORDER BY severity, rows DESC, check_name
