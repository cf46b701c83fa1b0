-- All rows of each episode, from `$first` to `$last`, that has one which the model was not trained or judged on.
-- The rest come along because a risk never falls as the window grows.
SELECT model_rows.*, unseen.encounter_id IS NULL AS _is_judged
FROM model_rows
SEMI JOIN unseen AS episode USING (encounter_id)
LEFT JOIN unseen
    ON unseen.encounter_id = model_rows.encounter_id
    AND unseen.window_days IS NOT DISTINCT FROM model_rows.window_days
    AND unseen.checkpoint_days IS NOT DISTINCT FROM model_rows.checkpoint_days
WHERE model_rows.encounter_id BETWEEN $first AND $last
