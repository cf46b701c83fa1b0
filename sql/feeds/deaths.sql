-- One row per recent day, by its age.
SELECT $day - death_at::DATE AS age, count(*) AS patients
FROM patients
WHERE $day - death_at::DATE BETWEEN 0 AND $recent_days - 1
GROUP BY age
