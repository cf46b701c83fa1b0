-- The rows that arrived as text, as a Parquet file with the server's types would give them.
SELECT
    {% for name, kind in kinds.items() %}
    {% set cell = name | identifier %}
    {% if kind == "flag" %}
    {{ cell }}::BOOLEAN AS {{ cell }},
    {% elif kind in ("FLOAT", "DOUBLE") %}
    {{ cell }}::{{ kind }} AS {{ cell }},
    {% elif name in whole %}
    split_part({{ cell }}, '.', 1) AS {{ cell }},
    {% else %}
    {{ cell }},
    {% endif %}
    {% endfor %}
    {% if date_column %}
    'm' || {% include "pull/month.sql" %} AS _piece
    {% endif %}
FROM arrived
