SELECT {{ columns | map("identifier") | join(", ") }}
FROM (
{% if has_unexplained_numbers %}
-- Each file was read as if its numbers were UB-04's, and none of the table's files bore that out.
SELECT * REPLACE (if(_disposition_number = 'bare', 'other', disposition) AS disposition) FROM ({{ rows }})
{% else %}
{{ rows }}
{% endif %}
) AS parts
{% if dropped %}
ANTI JOIN {{ dropped }} AS dropped USING (_file, file_row_number)
{% endif %}
