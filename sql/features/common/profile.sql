-- One row of counts, which Great Expectations judges in place of the features' rows.
SELECT
    count(*) AS rows,
    count(DISTINCT encounter_id) AS episodes,
    {% if "checkpoint_days" in columns %}
    count(*) - count(DISTINCT (encounter_id, checkpoint_days)) FILTER (checkpoint_days > 0) AS rows_without_checkpoints,
    {% else %}
    count(*) AS rows_without_checkpoints,
    {% endif %}
    count(*) FILTER (false
        {% for name, type in columns.items() if type in ("DOUBLE", "FLOAT") %}
        OR NOT isfinite({{ name | identifier }})
        {% endfor %}
    ) AS not_finite,
    {{ "count(*) FILTER (age NOT BETWEEN 0 AND 120)" if is_extract and "age" in columns else 0 }} AS impossible_ages
FROM features
