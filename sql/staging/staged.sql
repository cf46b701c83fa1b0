SELECT {{ columns | map("identifier") | join(", ") }}
FROM (
{{ rows }}
) AS parts
{% if dropped %}
ANTI JOIN {{ dropped }} AS dropped USING (_file, file_row_number)
{% endif %}
