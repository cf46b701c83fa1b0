-- One row per episode, window and checkpoint that a model is asked about, with its features.
SELECT
    encounter_id,
    cohort.patient_id,
    cohort.predicted_at,
    {{ "window_days" if windows else "NULL" }}::INTEGER AS window_days,
    {{ "checkpoint_days" if windows else "NULL" }}::INTEGER AS checkpoint_days,
    split,
    label,
    {% if windows %}
    (outcome_at::DATE - cohort.predicted_at::DATE)::INTEGER AS _outcome_days,
    {% endif %}
    {% if has_deaths %}
    died_in_hospital,
    {% endif %}
    {% for name in names %}
    features.{{ name | identifier }},
    {% endfor %}
FROM {{ cohort }} AS cohort
JOIN {{ features }} AS features USING (encounter_id)
{% if windows %}
-- Only those without an event by a checkpoint have features there, so the window's label is theirs too.
WHERE window_days IN ({{ windows | join(", ") }}) AND checkpoint_days < window_days
{% endif %}
