-- One row per index episode and visit or stay that had ended before it began.
-- A visit in several records counts by its last, as far as that was known at the time of prediction.
{% from "checked/times.sql" import is_admission_of %}
{% from "cohorts/common/continues.sql" import is_new_stay %}
WITH continued AS (
    SELECT record.encounter_id, min(later.closed_at) AS continued_at
    FROM closings AS record
    JOIN closings AS later USING (patient_id, kind)
    WHERE (later.reaches > record.reaches OR (later.reaches = record.reaches AND later.position > record.position))
        AND later.started_at <= record.continued_until
        AND NOT {{ is_new_stay("record", "later") }}
    GROUP BY record.encounter_id
),

visits AS (
    SELECT *, ended_at::DATE AS end_day FROM closings LEFT JOIN continued USING (encounter_id)
)

SELECT
    episode.encounter_id,
    visit.kind,
    episode.start_day - visit.end_day AS days_before,
    greatest(hours_between(visit.ended_at, episode.started_at), 0) AS hours_before,
    hours_between(visit.started_at, visit.ended_at) AS length_hours
FROM visits AS visit
JOIN (SELECT *, started_at::DATE AS start_day FROM index_episodes) AS episode USING (patient_id)
WHERE days_before <= 730
    AND visit.closed_at <= episode.predicted_at
    {% if at_triage %}
    AND visit.ended_at < episode.started_at
    {% elif role == "mornings" %}
    -- Which records the stay will have in the end is not known yet.
    AND if(visit.kind = episode.kind, visit.started_at, visit.ended_at) < episode.started_at
    {% else %}
    -- The date of a same-day return reads as no later than the discharge before it.
    AND if(visit.kind = episode.kind, visit.episode_id <> episode.encounter_id, visit.ended_at < episode.started_at)
    {% endif %}
    AND coalesce(visit.continued_at > episode.predicted_at, true)
    -- The emergency visit that led to this stay is no earlier use.
    AND CASE
        WHEN episode.kind = 'emergency' OR visit.kind <> 'emergency' THEN true
        WHEN visit.recorded_disposition IS NULL THEN NOT ({{ is_admission_of("visit", "episode") }})
        ELSE visit.recorded_disposition <> 'admitted' OR hours_before > 24
    END
