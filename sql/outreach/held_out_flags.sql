-- The held-out episodes that a study's model flags, of those whose window had closed before the calls began.
SELECT risk, predictions.label = 1 AS had_event
FROM {{ predictions }} AS predictions
JOIN (SELECT DISTINCT encounter_id, predicted_at FROM {{ cohort }}) USING (encounter_id)
WHERE is_chosen AND split = 'test' AND is_flagged AND coalesce(checkpoint_days, 0) = 0
    AND coalesce(window_days = $headline_window, true)
    AND coalesce(hours_after(predicted_at, $window_hours::INTEGER) < $began::TIMESTAMPTZ, $began IS NULL)
