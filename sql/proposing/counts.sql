-- A column's commonest values, without the empty ones.
SELECT without_blanks(cell) AS text, sum(cells)::BIGINT AS total
FROM (SELECT {{ name | identifier }} AS cell, count(*) AS cells FROM ({{ rows }}) GROUP BY ALL)
WHERE text <> 'NA'
GROUP BY text
ORDER BY total DESC, hash(text)
LIMIT {{ most }}
