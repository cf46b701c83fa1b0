-- Each flag with `had_event`: whether its study's outcome came after it, once the window has closed.
-- It is empty for one whose outcome had come already, in a record that reached the extract late.
{% from "outreach/same_discharge.sql" import is_same_discharge %}
SELECT flags.* EXCLUDE (flag_number), outcome_at, if(outcome_at <= flagged_at, NULL, label = 1) AS had_event
FROM (SELECT *, row_number() OVER () AS flag_number FROM flags) AS flags
LEFT JOIN labels
    ON labels.study = flags.study
    AND {{ is_same_discharge("flags", "labels", "predicted_at") }}
    AND (labels.window_days IS NULL OR labels.window_days = flags.window_days)
QUALIFY row_number() OVER (PARTITION BY flag_number ORDER BY labels.encounter_id IS DISTINCT FROM flags.encounter_id, label) = 1
ORDER BY flagged_at, flags.patient_id
