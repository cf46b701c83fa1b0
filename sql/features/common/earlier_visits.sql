-- One row per index episode and visit or stay that had ended before it began.
-- A visit in several records counts by its last, as far as that was known at the time of prediction.
WITH continued AS (
    SELECT record.encounter_id, min(later.closed_at) AS continued_at
    FROM closings AS record
    JOIN closings AS later USING (patient_id, kind)
    WHERE (later.ended_at > record.ended_at OR (later.ended_at = record.ended_at AND later.encounter_id > record.encounter_id))
        AND later.started_at <= CASE
            WHEN $merges_transfers AND record.kind = 'inpatient' AND record.disposition = 'transferred'
                THEN end_of_day(record.ended_at::DATE + 1)
            ELSE record.ended_at
        END
    GROUP BY record.encounter_id
),

visits AS (
    SELECT *, ended_at::DATE AS end_day FROM closings LEFT JOIN continued USING (encounter_id)
)

SELECT
    episode.encounter_id,
    visit.kind,
    episode.start_day - visit.end_day AS days_before,
    hours_between(visit.ended_at, episode.started_at) AS hours_before,
    hours_between(visit.started_at, visit.ended_at) AS length_hours
FROM visits AS visit
JOIN (SELECT *, started_at::DATE AS start_day FROM index_episodes) AS episode
    ON visit.patient_id = episode.patient_id AND visit.ended_at < episode.started_at
WHERE days_before <= 730
    AND visit.closed_at <= episode.predicted_at
    AND coalesce(visit.continued_at > episode.predicted_at, true)
    -- The emergency visit that led to this stay is no earlier use.
    AND NOT (
        episode.kind <> 'emergency' AND visit.kind = 'emergency'
        AND visit.disposition IS NOT DISTINCT FROM 'admitted' AND hours_before <= 24
    )
