-- Of the staged rows that have a code, a measure or a link, how many the pipeline can make use of.
WITH kept AS (
    FROM parsed ANTI JOIN dropped USING (_file, file_row_number)
),

counts (what, rows, recognised) AS (
    {% if table.name == "encounters" %}
    SELECT 'dispositions', count(disposition), count(disposition) - count(*) FILTER (contains(_notes, 'unknown disposition'))
    FROM kept
    {% elif table.name == "diagnoses" %}
    SELECT 'codes of ICD-9, ICD-10 or SNOMED', sum(rows), sum(rows) FILTER (system = 'snomed' OR EXISTS (
        FROM {{ codes("chapters") }} AS chapters
        WHERE chapters.system = codes.system AND left(code, len(low)) BETWEEN low AND high
    ))
    FROM (SELECT system, code, count(*) AS rows FROM kept GROUP BY ALL) AS codes
    UNION ALL
    SELECT 'links to an encounter', count(kept.encounter_id), count(encounters.encounter_id)
    FROM kept
    LEFT JOIN encounters ON encounters.encounter_id = kept.encounter_id AND encounters.patient_id = kept.patient_id
    {% elif table.name == "measurements" %}
    SELECT unnest(['measures', 'usable values of those']), unnest([rows, known]), unnest([known, usable])
    FROM (
        SELECT sum(rows) AS rows, sum(rows) FILTER (is_known) AS known, sum(valued) FILTER (is_known) AS usable
        FROM (
            SELECT measure IN ({{ measure_rows(own_measures) | map(attribute="measure") | map("literal") | join(", ") }}) AS is_known,
                rows, valued
            FROM (SELECT measure, count(*) AS rows, count(value) AS valued FROM kept GROUP BY measure)
        )
    )
    {% else %}
    SELECT '', 0, 0
    {% endif %}
)

SELECT what, rows::BIGINT AS rows, coalesce(recognised, 0)::BIGINT AS recognised FROM counts WHERE rows > 0 ORDER BY what
