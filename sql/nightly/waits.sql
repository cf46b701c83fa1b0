-- How long each listed patient has gone without an event. `as_of` itself is not yet seen, which matters where
-- events have only dates, and so fall on its midnight.
SELECT
    encounter_id,
    hours_between(discharged_at, $scored_at::TIMESTAMPTZ) - if($as_of IS NULL, 0, 1e-6) AS waited_hours,
    hours_between(discharged_at, closes_at) AS window_hours
FROM listed
