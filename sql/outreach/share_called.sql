-- The share of a training set's episodes that were called.
SELECT avg((encounter_id IN (SELECT episode FROM called))::INTEGER)
FROM (SELECT DISTINCT encounter_id FROM {{ rows }} WHERE split = 'train')
