SELECT {{ columns | map("identifier") | join(", ") }}
FROM {{ parts }}
{% if dropped %}
ANTI JOIN {{ dropped }} USING (_file, file_row_number)
{% endif %}
