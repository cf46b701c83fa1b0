-- One row per column and distinct text in it.
SELECT name, text, without_blanks(text) AS bare, rows
FROM (
    SELECT name, text, count(*) AS rows
    FROM (SELECT {{ names | map("identifier") | join(", ") }} FROM {{ view }}) AS cells (
        {% for name in names %}"{{ loop.index }}"{{ ", " if not loop.last }}{% endfor %}
    )
    UNPIVOT (text FOR name IN ({% for name in names %}"{{ loop.index }}" AS {{ name | literal }}, {% endfor %}))
    GROUP BY ALL
)
