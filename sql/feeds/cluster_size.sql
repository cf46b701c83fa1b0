SELECT coalesce(round(sum(rows * rows) / sum(rows), 2), 1)
FROM (SELECT sum(rows) AS rows FROM patient_days GROUP BY patient_id, age)
