-- A study's list as it is published, with what a reader must know on each row.
SELECT * EXCLUDE (started_at) REPLACE (
    row_number() OVER (ORDER BY rank)::INTEGER AS rank,
    $is_stale::BOOLEAN AS is_stale,
    array_to_string($cautions::VARCHAR[], ' ') AS cautions
)
FROM (FROM still_listed UNION ALL BY NAME (SELECT NULL::TIMESTAMPTZ AS started_at LIMIT 0))
ORDER BY rank
