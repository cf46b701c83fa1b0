-- A part's rows, and the days still to come that any of them names.
WITH timed AS (
    SELECT {% include "staging/latest_time.sql" %} AS latest FROM parsed
)

SELECT
    (SELECT count(*) FROM parsed) AS rows,
    (SELECT list(day::VARCHAR) FROM (SELECT DISTINCT latest::DATE AS day FROM timed WHERE latest > $now)) AS future_days
