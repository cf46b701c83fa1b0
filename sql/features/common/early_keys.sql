-- Two rows per record that begins an index episode. A row of such a record counts for its episode even if it is from
-- before the start, and may count for another episode too. So it is joined twice: by its own day, and by `early_key`.
SELECT first_record_id, started_at, unnest([NULL, early_key]) AS early_key
FROM (
    -- The key is beyond that of any day.
    SELECT first_record_id, max(started_at) AS started_at, 1_000_000_000 + row_number() OVER () AS early_key
    FROM index_episodes
    GROUP BY first_record_id
)
