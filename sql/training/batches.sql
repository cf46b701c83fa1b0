-- Runs of `unseen` episodes, each small enough to score at once. The files are sorted, so a run reads little.
SELECT min(encounter_id) AS first, max(encounter_id) AS last
FROM (SELECT encounter_id, rank() OVER (ORDER BY encounter_id) // $rows_at_once AS batch FROM unseen)
GROUP BY batch
ORDER BY batch
