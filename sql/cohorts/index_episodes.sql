-- One row per episode in the cohort, with the moment of its prediction.
SELECT
    encounter_id,
    episodes.patient_id,
    kind,
    age,
    started_at,
    ended_at,
    disposition,
    death_at,
    CASE $predicted_at
        WHEN 'end' THEN ended_at
        ELSE least(ended_at, greatest(started_at, coalesce(triaged_at, hours_after(started_at, 0.5))))
    END AS predicted_at
FROM episodes
JOIN eligibility USING (encounter_id)
WHERE failed_step IS NULL
