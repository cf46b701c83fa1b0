-- Each flag with `had_event`: whether its study's outcome came after it, once the window has closed.
-- It is empty for one whose outcome had come already, in a record that reached the extract late.
SELECT flags.*, if(outcome_at <= flagged_at, NULL, label = 1) AS had_event
FROM flags
LEFT JOIN labels
    ON labels.study = flags.study
    AND labels.encounter_id = flags.encounter_id
    AND (labels.window_days IS NULL OR labels.window_days = flags.window_days)
ORDER BY flagged_at, flags.encounter_id
