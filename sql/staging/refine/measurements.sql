-- A known measure gets its standard name and unit. An empty unit means the standard one.
-- A value in an unknown unit, or outside what is possible, is missing.
WITH measures AS (
    SELECT measure AS standard_name, unit AS standard_unit, min::DOUBLE AS low, max::DOUBLE AS high, loinc
    FROM (
        VALUES
        {% for row in measure_rows(own_measures) %}
            ({{ row.values() | map("literal") | join(", ") }}),
        {% endfor %}
    ) AS declared (measure, category, unit, min, max, loinc)
),

names AS (
    SELECT DISTINCT * EXCLUDE (loinc), unnest(list_append(string_split(lower(loinc), ';'), standard_name)) AS spelling
    FROM measures
),

conversions AS (
    SELECT measure, unit, subtract::DOUBLE AS subtract, multiply::DOUBLE / divide::DOUBLE AS factor
    FROM {{ codes("unit_conversions") }}
    UNION ALL
    SELECT standard_name, standard_unit, 0, 1 FROM measures
    {% for name, own in own_measures.items() %}
    {% for unit, factor in own.convert.items() %}
    UNION ALL
    SELECT {{ name | literal }}, {{ unit | literal }}, 0, {{ factor | literal }}::DOUBLE
    {% endfor %}
    {% endfor %}
),

spelled AS (
    SELECT * EXCLUDE (spellings), unnest(list_append(string_split(spellings, ';'), lower(unit))) AS spelling
    FROM conversions
    LEFT JOIN {{ codes("unit_spellings") }} USING (unit)
),

-- A project may convert from a unit that is also a spelling of another. Its own word then counts.
units AS (
    SELECT DISTINCT ON (measure, spelling) * EXCLUDE (unit) FROM spelled ORDER BY lower(unit) <> spelling, unit
),

-- Of several LOINC codes, as in 8310-5|8716-3, the known one counts.
named AS (
    SELECT * REPLACE (
        CASE WHEN contains(measure, '|') THEN coalesce(list_min(list_intersect(
            string_split(measure, '|'),
            string_split({{ measure_rows(own_measures) | map(attribute="loinc") | select | join(";") | literal }}, ';')
        )), measure) ELSE measure END AS measure
    )
    FROM judged
),

converted AS (
    SELECT
        named.*,
        names.* EXCLUDE (spelling),
        CASE
            -- No body has a Celsius temperature in this range.
            WHEN named.unit IS NULL AND standard_name = 'temperature' AND value BETWEEN 57.6 AND 116.6
                THEN (value - 32) / 1.8
            WHEN named.unit IS NULL THEN value
            ELSE (value - units.subtract) * units.factor
        END AS standard_value
    FROM named
    LEFT JOIN names ON names.spelling = replace(lower(named.measure), ' ', '_')
    LEFT JOIN units ON units.measure = standard_name AND units.spelling = CASE
        -- In UCUM, words in braces are only a comment: {counts}/min is /min.
        WHEN contains(named.unit, '{') AND NOT regexp_full_match(named.unit, '\{[^{}]*\}')
            THEN regexp_replace(lower(named.unit), '\{[^{}]*\}', '', 'g')
        ELSE lower(named.unit)
    END
)

SELECT * EXCLUDE (standard_name, standard_unit, standard_value, low, high) REPLACE (
    coalesce(standard_name, measure) AS measure,
    coalesce(standard_unit, unit) AS unit,
    CASE
        WHEN standard_name IS NULL THEN value
        WHEN standard_value BETWEEN low AND high THEN round(standard_value, 4)
    END AS value,
    CASE
        WHEN standard_name IS NULL THEN _notes || '|a measure that no feature uses'
        WHEN standard_value IS NULL THEN _notes || '|unknown unit of ' || standard_name
        WHEN standard_value NOT BETWEEN low AND high THEN _notes || '|impossible ' || standard_name
        ELSE _notes
    END AS _notes
)
FROM converted
