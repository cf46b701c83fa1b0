-- One row per index episode and day of it. Facts that are joined by their `day_key` meet only the episodes of their
-- day, and not all of the patient's. A fact that may count for an episode of a later day takes the key -1.
SELECT *, unnest(list_append(day_keys(started_at, predicted_at), -1)) AS day_key FROM index_episodes
