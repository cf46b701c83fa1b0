-- A study's list without those who are held back, ranked again.
SELECT * REPLACE (row_number() OVER (ORDER BY rank)::INTEGER AS rank)
FROM {{ worklist }}
WHERE patient_id NOT IN (SELECT patient_id FROM flags WHERE is_held_back)
ORDER BY rank
