-- A measure's stated unit, in the rows that give none.
SELECT * REPLACE (
    coalesce(nullif(without_blanks(unit), 'NA'), CASE
        {% for names, unit in units %}
        WHEN code_key(measure) IN ({{ names | map("literal") | join(", ") }}) THEN {{ unit | literal }}
        {% endfor %}
    END) AS unit
)
FROM ({{ rows }})
