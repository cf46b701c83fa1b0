-- One row per record that has ended, with when a record that continues it became known.
{% from "cohorts/common/continues.sql" import is_new_stay %}
WITH continued AS (
    SELECT record.encounter_id, min(later.closed_at) AS continued_at
    FROM (SELECT *, unnest(day_keys(reaches, continued_until)) AS day_key FROM closings) AS record
    JOIN (SELECT *, unnest(day_keys(started_at, reaches)) AS day_key FROM closings) AS later USING (patient_id, kind, day_key)
    WHERE (later.reaches > record.reaches OR (later.reaches = record.reaches AND later.position > record.position))
        AND later.started_at <= record.continued_until
        AND NOT {{ is_new_stay("record", "later") }}
    GROUP BY record.encounter_id
)

SELECT
    closings.*,
    continued_at,
    ended_at::DATE AS end_day,
    -- Decimals add up to the same sum in any order.
    hours_between(started_at, ended_at)::DECIMAL(18, 4) AS length_hours
FROM closings
LEFT JOIN continued USING (encounter_id)
WHERE ended_at IS NOT NULL
