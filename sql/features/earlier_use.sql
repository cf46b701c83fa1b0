-- Visits and stays before this one. Early in an extract these look falsely few, so the days of history
-- are a feature too. With shifted dates, history starts at the patient's own first encounter.
WITH history AS (
    SELECT patient_id, if($is_shifted, min(started_at), (SELECT min(started_at) FROM encounters)) AS began_at
    FROM closings
    GROUP BY patient_id
),

counted AS (
    SELECT
        encounter_id,
        count(*) FILTER (visit.kind = 'emergency' AND hours_before <= 72) AS emergency_visits_72h,
        count(*) FILTER (visit.kind = 'emergency' AND days_before <= 30) AS emergency_visits_30d,
        count(*) FILTER (visit.kind = 'emergency' AND days_before <= 180) AS emergency_visits_180d,
        count(*) FILTER (visit.kind = 'emergency' AND days_before <= 365) AS emergency_visits_365d,
        count(*) FILTER (visit.kind = 'inpatient' AND days_before <= 30) AS inpatient_stays_30d,
        count(*) FILTER (visit.kind = 'inpatient' AND days_before <= 365) AS inpatient_stays_365d,
        count(*) FILTER (visit.kind = 'observation' AND days_before <= 365) AS observation_stays_365d,
        count(*) FILTER (visit.kind = 'outpatient' AND days_before <= 365) AS outpatient_visits_365d,
        min(days_before) FILTER (visit.kind = 'emergency') AS days_since_emergency_visit,
        min(days_before) FILTER (visit.kind = 'inpatient') AS days_since_inpatient_stay,
        -- Decimals add up to the same sum in any order.
        avg(length_hours::DECIMAL(18, 4)) FILTER (visit.kind = 'inpatient' AND days_before <= 365) AS mean_earlier_stay_hours
    FROM earlier_visits AS visit
    RIGHT JOIN index_episodes USING (encounter_id)
    GROUP BY encounter_id
)

SELECT counted.*, least(started_at::DATE - began_at::DATE, 730) AS history_days
FROM counted
JOIN index_episodes USING (encounter_id)
JOIN history USING (patient_id)
