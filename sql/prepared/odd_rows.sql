-- Whether a prepared table has a row of units under its header, or of totals at its foot. Neither is a visit.
WITH top AS (
    {% with view = "(FROM cells WHERE _row_number = 1)", names = headers %}{% include "staging/spellings/texts.sql" %}{% endwith %}

),

below AS (
    {% with view = "(FROM cells WHERE _row_number BETWEEN 2 AND 101)", names = headers %}
    {% include "staging/spellings/texts.sql" %}
    {% endwith %}

),

number_columns AS (
    SELECT name FROM below WHERE regexp_matches(text, '[\pL\pN]') GROUP BY name HAVING count(read_number(text)) >= 0.9 * count(*)
)

SELECT
    (SELECT count(read_number(text)) = 0 FROM top) AND EXISTS (
        FROM top SEMI JOIN number_columns USING (name)
        WHERE regexp_matches(text, '[\pL\p{Sc}%]') AND NOT regexp_full_match(text, '(?i)#.*|na|nan|[-+]?inf')
            OR NOT EXISTS (FROM top WHERE regexp_matches(text, '[\pL\pN]'))
    ) AS units,
    EXISTS (
        FROM (FROM cells ORDER BY _row_number DESC LIMIT 1)
        WHERE regexp_full_match(coalesce({{ headers | map("identifier") | join(", ") }}), '(?i)(grand )?totals?:?')
            AND (SELECT count(*) FROM cells WHERE {{ headers[0] | identifier }} ILIKE '%total%') <= 1
    ) AS totals
