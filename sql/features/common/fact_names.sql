-- One row per fact that enough patients have for its name to be shown. It is a number if most of its values are.
-- Those that got their patients first come first, so that a new fact never displaces an old one.
WITH per_patient AS (
    SELECT name, patient_id, min(known_at) AS first_at, count(*) AS rows, count(read_fact(value)) AS numbers
    FROM facts
    WHERE value IS NOT NULL
    GROUP BY ALL
),

per_name AS (
    SELECT plain(name) AS name, patient_id, min(first_at) AS first_at, sum(rows) AS rows, sum(numbers) AS numbers
    FROM per_patient
    GROUP BY ALL
)

SELECT
    name,
    sum(numbers) > sum(rows) / 2 AS is_number,
    is_number AND sum(numbers) < sum(rows) AS has_words,
    row_number() OVER (ORDER BY list_max(min(first_at, {{ fewest_patients }})), name) AS place
FROM per_name
WHERE name <> ''
GROUP BY name
HAVING count(*) >= {{ fewest_patients }}
