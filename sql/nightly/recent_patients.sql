-- Those who may have an open window, with two days to spare for windows that end at a midnight.
SELECT DISTINCT patient_id
FROM episodes
WHERE kind = $kind AND hours_between(ended_at, $scored_at::TIMESTAMPTZ) <= $longest_hours + 48
