-- One row per prediction point: its families, and the further columns of `encounters` that the study names.
SELECT
    encounter_id,
    {% if has_windows %}
    checkpoint_days,
    {% endif %}
    {% for family in families %}
    {{ family }}_family.* EXCLUDE ({{ keys[family] }}),
    {% endfor %}
    {% for name, column in features.encounter_columns.items() %}
    {{ "read_number" if column.type == "number" else "lower" }}(encounters.{{ name | identifier }}::VARCHAR) AS {{ name | identifier }},
    {% endfor %}
FROM (SELECT encounter_id, checkpoint_days FROM prediction_points)
{% if features.encounter_columns %}
JOIN first_records AS encounters USING (encounter_id)
{% endif %}
{% for family in families %}
JOIN {{ family }}_family USING ({{ keys[family] }})
{% endfor %}
ORDER BY encounter_id, checkpoint_days
