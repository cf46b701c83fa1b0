-- One row per day. Finding a local date is slow, so rows are first counted by the quarter of an hour.
WITH quarters AS (
    SELECT min(_at) AS _at, count(*) AS rows FROM dated_{{ table.name }} GROUP BY epoch_us(_at) // 900_000_000
)

SELECT _at::DATE AS day, sum(rows)::BIGINT AS rows
FROM quarters
WHERE year(_at) BETWEEN 1900 AND 2999
GROUP BY day
ORDER BY day
