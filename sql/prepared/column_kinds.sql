-- One row per column. It is a number when nearly all its distinct values are, leaving aside marks such as
-- ?? and #DIV/0!. Values like V57 or 007 show that it holds codes, however many of the rest look like numbers.
WITH distinct_values AS (
    {% with view = "cells", names = headers %}{% include "staging/spellings/texts.sql" %}{% endwith %}

),

judged AS (
    SELECT
        name,
        rows,
        read_number(text) IS NOT NULL AS is_number,
        regexp_full_match(text, '(?i)[^\pL\pN]+|#.*|na|nan|[-+]?inf') AS is_mark,
        regexp_full_match(text, '\pL+\d[\w.]*|0\d+(\.\d+)?') AS is_code
    FROM distinct_values
)

SELECT
    name,
    coalesce(avg(judged.is_number::INTEGER) FILTER (NOT is_mark) >= 0.9, false)
        AND count(*) FILTER (is_code) < 3 AS is_number,
    coalesce(sum(rows) FILTER (NOT judged.is_number), 0)::BIGINT AS stray_marks
FROM judged
GROUP BY name
ORDER BY name
