-- One row per index episode and earlier visit or stay that running totals can't count: it ended in the last
-- `judged_days`, or a record that continues it was not known yet at the time of prediction.
{% from "checked/times.sql" import is_admission_of %}
{% set judged_days = 4 %}
WITH episode AS (
    SELECT *, started_at::DATE AS start_day FROM index_episodes
),

candidates AS (
    SELECT visit, episode
    FROM visits AS visit
    JOIN (
        SELECT episode, unnest(day_keys(hours_after(started_at, -24 * {{ judged_days + 2 }}), predicted_at)) AS day_key FROM episode
    ) ON visit.patient_id = episode.patient_id AND day_key(visit.ended_at) = day_key
    WHERE episode.start_day - visit.end_day <= {{ judged_days }}
    UNION ALL
    SELECT visit, episode
    FROM (FROM visits WHERE continued_at IS NOT NULL) AS visit
    JOIN episode ON visit.patient_id = episode.patient_id AND visit.continued_at > episode.predicted_at
    WHERE episode.start_day - visit.end_day > {{ judged_days }}
)

SELECT
    episode.encounter_id,
    visit.kind,
    episode.start_day - visit.end_day AS days_before,
    hours_between(visit.ended_at, episode.started_at) AS hours_before,
    visit.length_hours
FROM candidates
WHERE visit.closed_at <= episode.predicted_at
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
