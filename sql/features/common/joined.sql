-- One row per index episode: its families, and the further columns of `encounters` that the study names.
SELECT
    encounter_id,
    {% if has_windows %}
    0 AS checkpoint_days,
    {% endif %}
    {% for family in families %}
    {{ family }}_family.* EXCLUDE (encounter_id),
    {% endfor %}
    {% for name, column in features.encounter_columns.items() %}
    {{ "read_number" if column.type == "number" else "lower" }}(encounters.{{ name | identifier }}::VARCHAR) AS {{ name | identifier }},
    {% endfor %}
FROM (SELECT encounter_id FROM index_episodes)
JOIN encounters USING (encounter_id)
{% for family in families %}
JOIN {{ family }}_family USING (encounter_id)
{% endfor %}
ORDER BY encounter_id
