-- A list of inpatients with its times as people read them, in the project's zone.
SELECT * REPLACE (morning::VARCHAR AS morning, strftime(admitted_at, '%Y-%m-%d %H:%M') AS admitted_at)
FROM {{ worklist }}
ORDER BY rank
