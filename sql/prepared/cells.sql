-- A prepared table's cells as text, with its marks for "missing" made NULL, and without its empty rows.
WITH cleaned AS (
    SELECT
        {% for header in headers %}
        {% set cell = header | identifier %}
        if(list_contains($missing::VARCHAR[], trim({{ cell }})), NULL, without_blanks({{ cell }})) AS {{ cell }},
        {% endfor %}
    FROM file
)

SELECT * FROM cleaned WHERE coalesce({{ headers | map("identifier") | join(", ") }}) IS NOT NULL
