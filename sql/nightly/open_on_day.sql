-- One row per episode that, at the end of the calendar day `$day`, has ended, and has an open window and no event.
SELECT
    encounter_id,
    hours_between(any_value(predicted_at), end_of_day($day::DATE)) AS waited_hours,
    hours_between(any_value(predicted_at), max(closes_at)) AS window_hours
FROM labelled
WHERE predicted_at <= end_of_day($day::DATE)
GROUP BY encounter_id
HAVING max(closes_at) > end_of_day($day::DATE) AND coalesce(min(least(outcome_at, planned_return_at)) > end_of_day($day::DATE), true)
