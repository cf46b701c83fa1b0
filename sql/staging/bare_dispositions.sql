-- How many dispositions are numbers of no known system, for `init`. One leading zero shows them all to be UB-04's.
-- Unless the cells are materialized, DuckDB copies a format's expression into every test of them, and plans for minutes.
WITH cells AS MATERIALIZED (SELECT disposition FROM mapped),

numbers AS (
    SELECT rows, {% include "staging/disposition_number.sql" %} AS kind
    FROM (SELECT without_blanks(disposition) AS _text_disposition, count(*) AS rows FROM cells GROUP BY ALL)
)

SELECT if(count_if(kind = 'padded') > 0, 0, coalesce(sum(rows) FILTER (kind = 'bare'), 0))::BIGINT FROM numbers
