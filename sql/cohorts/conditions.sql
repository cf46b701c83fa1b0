-- One row per episode and criterion that its codes meet. A criterion may be met in several ways. Each takes a code
-- from every list that it needs, and none from a list that it bars.
SELECT DISTINCT encounter_id, criterion
FROM {{ found }}
GROUP BY encounter_id, criterion, way, needed
HAVING count(*) = needed AND NOT bool_or(is_barred)
