-- One row per index episode and Charlson condition ever recorded by then (codes: Quan et al. 2005).
-- The severe form of a disease cancels the points of its mild form.
WITH matching_codes AS (
    SELECT DISTINCT code, condition
    FROM (SELECT DISTINCT code FROM known_diagnoses)
    JOIN {{ codes("charlson_codes") }} ON code BETWEEN system || ':' || prefix AND system || ':' || prefix || '~'
),

present AS (
    SELECT DISTINCT encounter_id, condition FROM known_diagnoses JOIN matching_codes USING (code)
)

SELECT
    present.encounter_id,
    present.condition,
    if(severe.condition IS NULL, weight::INTEGER, 0) AS points,
    if(severe.condition IS NULL, lace_weight::INTEGER, 0) AS lace_points
FROM present
JOIN {{ codes("charlson_conditions") }} USING (condition)
LEFT JOIN present AS severe ON severe.encounter_id = present.encounter_id AND severe.condition = cancelled_by
