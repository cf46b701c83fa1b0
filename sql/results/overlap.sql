-- Whether a model was trained on any of these rows. Two hospitals may use the same ids, so the values must match too.
{% set columns = (["encounter_id", "patient_id", "predicted_at"] + names) | map("identifier") | join(", ") %}
SELECT EXISTS (
    SELECT {{ columns }} FROM {{ snapshot }} WHERE split = 'train'
    INTERSECT
    SELECT {{ columns }} FROM model_rows
)
