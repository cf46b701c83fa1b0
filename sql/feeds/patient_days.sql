-- One row per patient, recent day, kind and site. A column is NULL if it is blank in all their rows.
-- Otherwise it holds a category, or is empty where only its being filled is watched.
{% set has_levels = table.name == "measurements" and "value" in columns %}
WITH grouped AS (
    SELECT
        {{ "patient_id" if "patient_id" in table.names else "_at" }} AS patient_id,
        $day - _at::DATE AS age,
        {{ kind or "''" }} AS kind,
        {{ "coalesce(site, '')" if table.name == "encounters" else "''" }} AS site,
        count(*) AS rows,
        {% for column in columns %}
        {% set name = column | identifier %}
        {% if column in categories %}
        left(min({{ name }})::VARCHAR, 100)
        {% elif column == "value" and has_levels %}
        max(value)
        {% elif column == "ended_at" %}
        if(count(ended_at) > 0, if(is_midnight(max(ended_at)), 'midnight', ''), NULL)
        {% else %}
        if(count({{ name }}) > 0, '', NULL)
        {% endif %}
            AS {{ ("_" ~ column) | identifier }},
        {% endfor %}
    FROM dated_{{ table.name }}
    WHERE _at >= ($day - $recent_days + 1)::TIMESTAMPTZ AND _at < ($day + 1)::TIMESTAMPTZ
    GROUP BY 1, 2, 3, 4
)

{% if has_levels %}
-- A measure's values are told apart by its median, on the days that are too old to be judged.
SELECT grouped.* REPLACE (
    CASE WHEN _value > usual THEN 'high' WHEN _value < usual THEN 'low' WHEN _value IS NOT NULL THEN '' END AS _value
)
FROM grouped
LEFT JOIN (SELECT kind, median(_value) AS usual FROM grouped WHERE age >= 28 GROUP BY kind) USING (kind)
{% else %}
FROM grouped
{% endif %}
