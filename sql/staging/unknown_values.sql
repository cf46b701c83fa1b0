-- A column's values that nothing explains yet, the commonest first. One in under 11 rows is never quoted.
WITH counted AS (
    SELECT without_blanks({{ column.name }}) AS text, count(*) AS rows FROM mapped GROUP BY ALL
)

SELECT if(rows >= 11, text, NULL) AS quoted, sum(rows)::BIGINT AS total
FROM counted
WHERE nullif(text, {{ "'NA'" if column.may_be_empty else "''" }}) IS NOT NULL
    {% if column.value_set == "disposition" %}
    AND read_disposition(text, $disposition_values, $stated_dispositions::MAP(VARCHAR, VARCHAR)) IS NULL
    {% elif has_meanings %}
    AND meaning_of(text, ${{ column.name }}_values) IS NULL
    {% endif %}
    {% if column.type == "flag" %}
    -- Beside 2 or 3, a 1 is a code and not a yes: as a UB-04 type of admission it is an emergency.
    AND (read_flag(text) IS NULL OR read_number(text) IS NOT NULL AND (SELECT max(read_number(text)) > 1 FROM counted))
    {% elif column.type == "acuity" %}
    AND read_acuity(text) IS NULL
    {% elif column.name == "measure" %}
    AND replace(lower(text), ' ', '_') NOT IN (
        SELECT unnest(list_append(string_split(loinc, ';'), measure)) FROM {{ codes("measures") }}
    )
    {% endif %}
GROUP BY quoted
ORDER BY total DESC, quoted
