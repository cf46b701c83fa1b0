-- Visits and stays before this one. Early in an extract these look falsely few, so the days of history
-- are a feature too. With shifted dates, history starts at the patient's own first encounter.
WITH history AS (
    SELECT patient_id, if($is_shifted, min(started_at), (SELECT min(started_at) FROM encounters)) AS began_at
    FROM closings
    GROUP BY patient_id
)

SELECT earlier_visits.*, least(started_at::DATE - began_at::DATE, 730) AS history_days
FROM earlier_visits
JOIN index_episodes USING (encounter_id)
JOIN history USING (patient_id)
