-- A view's rows, with other spellings of times and numbers replaced by the standard ones.
SELECT cells.* REPLACE (
    {% for name in names %}
    coalesce(respelling_{{ loop.index }}.standard, cells.{{ name | identifier }}) AS {{ name | identifier }},
    {% endfor %}
)
FROM {{ view }} AS cells
{% for name in names %}
LEFT JOIN (FROM respellings WHERE name = {{ name | literal }}) AS respelling_{{ loop.index }}
    ON respelling_{{ loop.index }}.text = cells.{{ name | identifier }}
{% endfor %}
