-- When each record that begins an index episode began. Its own results count for it, though some were taken earlier.
SELECT first_record_id, max(started_at) AS own_started_at FROM index_episodes GROUP BY first_record_id
