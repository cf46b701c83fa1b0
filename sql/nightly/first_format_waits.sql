-- How long each patient of a list without `risk_at_discharge` had gone without an event when it was made.
-- A prepared table has no window, and none of it has passed.
SELECT
    encounter_id,
    risk AS risk_at_discharge,
    coalesce(hours_between(discharged_at, scored_at), 0) AS waited_hours,
    coalesce(hours_between(discharged_at, closes_at), 1) AS window_hours
FROM kept
WHERE kept.risk_at_discharge IS NULL
