-- The latest labelled rows at discharge, of patients whom none of the models trained on, back to `$events` events.
-- Rows of the same moment come together, so a table without times gives all of its rows.
WITH trained_on AS (
    {% for training_set in training_sets %}
    SELECT encounter_id, patient_id FROM {{ training_set }} WHERE split = 'train' {{ "UNION" if not loop.last }}
    {% endfor %}
)

SELECT *
FROM model_rows
ANTI JOIN trained_on USING (patient_id)
{% if has_ids %}
-- A merge gives a patient another id.
ANTI JOIN trained_on USING (encounter_id)
{% endif %}
WHERE label IS NOT NULL AND window_days IS NOT DISTINCT FROM $headline_window AND coalesce(checkpoint_days, 0) = 0
QUALIFY sum(label) OVER (ORDER BY predicted_at DESC) - sum(label) OVER (PARTITION BY predicted_at) < $events
ORDER BY encounter_id
