-- Every study's list. A prepared table's row number is no identity from one file to the next.
SELECT * REPLACE (if(list_contains($numbered::VARCHAR[], study), NULL, encounter_id) AS encounter_id)
FROM {{ lists }}
