-- A training set's episodes, and those of them that were called.
SELECT count(*) AS episodes, count(*) FILTER (encounter_id IN (SELECT encounter_id FROM called)) AS called
FROM (SELECT DISTINCT encounter_id FROM {{ rows }} WHERE split = 'train')
