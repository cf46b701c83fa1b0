-- A column's values that nothing explains yet, the commonest first.
-- Only one that 11 patients share is quoted, by the rule in findings.sql. `known` has the ids of `patients`, if read.
-- The steps are materialized for the reason in bare_dispositions.sql.
WITH cells AS MATERIALIZED (SELECT {{ column.name }}, patient_id FROM mapped),

counted AS MATERIALIZED (
    SELECT
        without_blanks({{ column.name }}) AS text,
        count(*) AS rows,
        count(DISTINCT patient_id){% if has_known %} FILTER (read_id(without_blanks(patient_id)) IN (FROM known)){% endif %} AS patients
    FROM cells
    GROUP BY ALL
)

SELECT if(patients >= 11{% if has_known %} AND (len(text) < 4 OR read_id(text) NOT IN (FROM known)){% endif %}, text, NULL) AS quoted, sum(rows)::BIGINT AS total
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
