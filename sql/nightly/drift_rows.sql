-- The last 30 days' rows, and a baseline: the latest year of the rows that the model was trained on, without
-- the extract's first 180 days, when earlier use looks falsely low. Shifted dates give no recent rows.
{% set at_discharge = "window_days IS NOT DISTINCT FROM $headline_window AND coalesce(checkpoint_days, 0) = 0" %}
WITH recent AS (
    SELECT *
    FROM model_rows
    WHERE {{ at_discharge }}
    QUALIFY hours_between(predicted_at, if($is_extract, $ends_at::TIMESTAMPTZ, max(predicted_at) OVER ())) < 30 * 24
),

baseline AS (
    SELECT *
    FROM {{ snapshot }} AS snapshot
    ANTI JOIN recent USING (encounter_id)
    WHERE split = 'train' AND {{ at_discharge }}
    QUALIFY hours_between(predicted_at, max(predicted_at) OVER ()) < 365 * 24
        AND (NOT $is_extract OR hours_between(min(predicted_at) OVER (), predicted_at) >= 180 * 24)
)

SELECT *, true AS _is_recent FROM recent
UNION ALL BY NAME
SELECT *, false AS _is_recent FROM baseline
ORDER BY encounter_id
