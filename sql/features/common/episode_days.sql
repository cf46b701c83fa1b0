-- One row per index episode and day of it, and one for what its first record has from before its start.
-- Facts that are joined by their `day_key` meet only the episodes of their day, and not all of the patient's.
SELECT *, unnest(day_keys(started_at, predicted_at)) AS day_key, false AS is_early FROM index_episodes
UNION ALL
SELECT index_episodes.*, early_key, true FROM index_episodes JOIN early_keys USING (first_record_id) WHERE early_key IS NOT NULL
