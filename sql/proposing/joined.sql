{# This is written into the user's project, so it has no comment of its own. #}
SELECT
{% for field in fields %}
    {{ field.cell }}{{ " AS " ~ field.name | identifier if field.name != field.header }}{{ "," if not loop.last }}
{% endfor %}
FROM {{ base }}{{ " AS " ~ rows.alias | identifier if base != rows.alias | identifier }}
{%- for join, columns in joins.items() %}

LEFT JOIN (SELECT DISTINCT {{ columns | map("identifier") | join(", ") }} FROM {{ table_of(join.sheet) }}) AS {{ join.alias | identifier }}
    ON as_id({{ join.alias | identifier }}.{{ join.key | identifier }}) = as_id({{ join.left.cell }})
{%- endfor %}
