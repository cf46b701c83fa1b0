-- The recent rejected rows by age, and those with no day at all. Rows that lie ahead are bookings, or the clock's fault.
-- A rare kind is counted as unknown.
WITH recent AS (
    SELECT case_id, kind, $day - day AS age
    FROM refused_{{ table.name }}
    WHERE NOT is_ahead AND coalesce($day - day BETWEEN 0 AND $recent_days - 1, true)
),

common_kinds AS (
    SELECT kind FROM patient_days GROUP BY kind HAVING count(DISTINCT patient_id) >= $fewest_patients
)

SELECT if(kind IN (FROM common_kinds), kind, '') AS kind, age, count(*) AS rows, count(DISTINCT case_id) AS cases
FROM recent
GROUP BY ALL
