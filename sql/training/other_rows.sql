-- All rows of each episode that has one which the model was not trained or judged on.
-- The rest come along because a risk never falls as the window grows.
SELECT model_rows.*, seen.encounter_id IS NOT NULL AS _is_judged
FROM model_rows
LEFT JOIN (SELECT DISTINCT encounter_id, window_days, checkpoint_days FROM judged) AS seen
    ON seen.encounter_id = model_rows.encounter_id
    AND seen.window_days IS NOT DISTINCT FROM model_rows.window_days
    AND seen.checkpoint_days IS NOT DISTINCT FROM model_rows.checkpoint_days
QUALIFY NOT bool_and(_is_judged) OVER (PARTITION BY model_rows.encounter_id)
ORDER BY model_rows.encounter_id, model_rows.checkpoint_days, model_rows.window_days
