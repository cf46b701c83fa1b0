-- Of the rows that a list of columns gives, those whose cell holds something.
FROM ({{ rows }})
WHERE without_blanks({{ column }}) <> 'NA'
{% if empty %}
    AND code_key(without_blanks({{ column }})) NOT IN ({{ empty | map("literal") | join(", ") }})
{% endif %}
