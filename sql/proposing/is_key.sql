-- Whether a column has ids, and no file has two different rows with one of them.
SELECT count(*) > 0 AND count(DISTINCT (_file, _id)) = count(DISTINCT _content)
FROM (SELECT _file, as_id({{ header | identifier }}) AS _id, hash(*COLUMNS(*)) AS _content FROM {{ rows }})
WHERE _id IS NOT NULL
