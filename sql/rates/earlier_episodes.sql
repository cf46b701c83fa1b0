-- One row per stay and other episode of its patient that had ended when it began, within the longest lookback.
-- Where times are only dates, `closed_at` keeps a same-day return from counting as history.
WITH closings AS (
    SELECT episode_id, patient_id, max(closed_at) AS closed_at, max(closed_at)::DATE AS last_day
    FROM episode_members
    GROUP BY episode_id, patient_id
)

SELECT stay.encounter_id, earlier.episode_id, stay.first_day - earlier.last_day AS days_before
FROM (SELECT *, started_at::DATE AS first_day FROM index_episodes) AS stay
JOIN closings AS earlier USING (patient_id)
WHERE earlier.episode_id <> stay.encounter_id
    AND earlier.closed_at <= stay.ended_at
    AND days_before BETWEEN 0 AND $longest_lookback - 1
