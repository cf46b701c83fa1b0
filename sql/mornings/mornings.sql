-- One row per stay and morning, or only for `$day`. A morning knows all up to the midnight before it. For someone who
-- came in since then and before `$admitted_by`, or else noon, it knows all up to the admission, and is day 0.
WITH days AS (
    SELECT *, started_at::DATE + unnest(range(until::DATE - started_at::DATE + 1))::INTEGER AS day
    FROM stay_records
    WHERE $day IS NULL OR $day::DATE BETWEEN started_at::DATE AND until::DATE
),

moments AS (
    SELECT *, greatest(end_of_day(day - 1), started_at) AS known_by
    FROM days
    WHERE coalesce(day = $day::DATE, true)
        AND known_by >= known_from
        AND known_by < until
        AND coalesce(known_by <= $admitted_by::TIMESTAMPTZ, day > started_at::DATE OR hour(started_at) < 12)
),

-- While an earlier record is open too, nobody knows whether the two will turn out to be one episode.
placed AS (
    SELECT moments.*, episode_id, if(others_closed_at > known_by, record_id, episode_id) AS first_record_id
    FROM moments
    JOIN episode_members ON episode_members.encounter_id = record_id
)

SELECT
    first_record_id || ' on ' || day AS encounter_id,
    first_record_id,
    record_id,
    episode_id,
    placed.patient_id,
    first_record.started_at,
    day,
    known_by
FROM placed
JOIN encounters AS first_record ON first_record.encounter_id = first_record_id
QUALIFY row_number() OVER (PARTITION BY first_record_id, day ORDER BY known_by, record_id) = 1
