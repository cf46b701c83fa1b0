-- A prepared table's cells as text, with its marks for "missing" made NULL.
-- Empty rows are left out, and so is the header where files were joined end to end.
WITH cleaned AS (
    SELECT
        {% for header in headers %}
        without_blanks({{ header | identifier }}) AS {{ header | identifier }},
        {% endfor %}
    FROM file
    WHERE ({% for header in headers[:3] %}file.{{ header | identifier }} = {{ header | literal }} AND {% endfor %}true) IS NOT true
),

marked AS (
    SELECT
        {% for header in headers %}
        {% set cell = header | identifier %}
        {% if header in in_label | default([]) %}
        -- label_cells.sql empties the listed marks of this column.
        nullif({{ cell }}, 'NA') AS {{ cell }},
        {% else %}
        if({{ cell }} = 'NA' OR list_contains($missing::VARCHAR[], {{ cell }}), NULL, {{ cell }}) AS {{ cell }},
        {% endif %}
        {% endfor %}
    FROM cleaned
)

SELECT *, row_number() OVER () AS _row_number
FROM marked
WHERE coalesce({{ headers | map("identifier") | join(", ") }}) IS NOT NULL
