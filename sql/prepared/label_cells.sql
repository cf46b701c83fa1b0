-- The cells, with the marks for "missing" in the label's columns made NULL. `_unknown` tells which stand for
-- a value that is not known. An empty cell does so only beside yes and no: elsewhere it often means no return.
{% macro texts(name, meanings) %}
SELECT text FROM label_values WHERE name = {{ name | literal }} AND meaning IN ({{ meanings }})
{%- endmacro %}
SELECT
    * REPLACE (
        {% for name in names %}
        if(cells.{{ name | identifier }} IN ({{ texts(name, "'empty', 'unknown'") }}), NULL, cells.{{ name | identifier }}) AS {{ name | identifier }},
        {% endfor %}
    ),
    [
        {% for name in names %}
        if(
            cells.{{ name | identifier }} IS NULL,
            NOT $handles_null AND EXISTS (FROM label_values WHERE name = {{ name | literal }} AND has_yes_and_no),
            cells.{{ name | identifier }} IN ({{ texts(name, "'unknown'") }})
        ),
        {% endfor %}
    ] AS _unknown
FROM cells
ORDER BY _row_number
