-- One row per episode in the cohort, with the moment of its prediction.
-- Features read this table, so its disposition is never a derived one.
{% from "checked/times.sql" import ended_by %}
SELECT
    encounter_id,
    episodes.patient_id,
    kind,
    age,
    started_at,
    ended_at,
    is_end_a_date,
    recorded_disposition AS disposition,
    nullif(death_at, 'infinity') AS death_at,
    CASE $predicted_at
        WHEN 'end' THEN ended_at
        ELSE least({{ ended_by("episodes") }}, greatest(started_at, coalesce(triaged_at, hours_after(started_at, 0.5))))
    END AS predicted_at
FROM episodes
JOIN eligibility USING (encounter_id)
WHERE failed_step IS NULL
