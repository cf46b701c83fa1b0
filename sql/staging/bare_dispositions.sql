-- How many dispositions are numbers of no known system, for `init`. One leading zero shows them all to be UB-04's.
WITH numbers AS (
    SELECT rows, {% include "staging/disposition_number.sql" %} AS kind
    FROM (SELECT without_blanks(disposition) AS _text_disposition, count(*) AS rows FROM mapped GROUP BY ALL)
)

SELECT if(count_if(kind = 'padded') > 0, 0, coalesce(sum(rows) FILTER (kind = 'bare'), 0))::BIGINT FROM numbers
