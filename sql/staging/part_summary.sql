-- A part's rows, and the days still to come that any of them names. With shifted dates there is no `$now`.
WITH future AS (
    SELECT {% include "staging/latest_time.sql" %} AS latest
    FROM parsed
    WHERE false{% for column in table.columns if column.type in ("time", "date") %} OR {{ column.name }} > $now::TIMESTAMPTZ{% endfor %}

)

SELECT
    (SELECT count(*) FROM parsed) AS rows,
    (SELECT list(day::VARCHAR) FROM (SELECT DISTINCT latest::DATE AS day FROM future)) AS future_days
