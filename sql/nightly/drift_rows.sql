-- The last 30 days' rows, and a baseline: the latest year of the rows that the model was trained on, without
-- the extract's first 180 days, when earlier use looks falsely low. Shifted dates give no recent rows.
{% set at_discharge = "window_days IS NOT DISTINCT FROM $headline_window AND coalesce(checkpoint_days, 0) = 0" %}
WITH recent AS (
    SELECT *
    FROM model_rows
    {% if is_extract %}
    ANTI JOIN uncoded USING (encounter_id)
    {% endif %}
    WHERE {{ at_discharge }}
        AND hours_between(predicted_at, {{ "$scored_at::TIMESTAMPTZ" if is_extract else "(SELECT max(predicted_at) FROM model_rows)" }}) < $recent_days * 24
),

baseline AS (
    SELECT *
    FROM {{ snapshot }} AS snapshot
    ANTI JOIN recent USING (encounter_id)
    WHERE split = 'train' AND {{ at_discharge }}
    QUALIFY hours_between(predicted_at, max(predicted_at) OVER ()) < 365 * 24
        AND hours_between(min(predicted_at) OVER (), predicted_at) >= {{ 180 if is_extract else 0 }} * 24
)

SELECT *, true AS _is_recent FROM recent
UNION ALL BY NAME
SELECT *, false AS _is_recent FROM baseline
ORDER BY encounter_id
