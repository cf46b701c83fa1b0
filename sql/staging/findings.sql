-- How many rows each rule rejected or lost a value of, and in which files.
-- A value is quoted only when 11 patients share it. After a shift of columns it may be a patient's id, and
-- `patient_id` may hold something else. So only staged patients count, and no id of one is quoted.
{% set known = "(SELECT patient_id FROM " ~ ("staged" if table.name == "patients" else "patients") ~ ")" %}
WITH noted AS (
    SELECT _notes, _file, count(*) AS rows
    FROM parsed
    ANTI JOIN dropped USING (_file, file_row_number)
    WHERE _notes <> ''
    GROUP BY ALL
),

findings (check_name, severity, rows, files) AS (
    SELECT reason, 'error', count(*), list(DISTINCT _file) FROM dropped WHERE outcome = 'rejected' GROUP BY reason
    UNION ALL
    SELECT 'malformed line', 'error', count(*), list(DISTINCT file) FROM malformed
    UNION ALL
    SELECT note, 'warning', sum(rows)::BIGINT, list(DISTINCT _file)
    FROM (SELECT unnest(string_split(_notes, '|')) AS note, _file, rows FROM noted)
    WHERE note <> ''
    GROUP BY note
    {% if table.name == "patients" %}
    UNION ALL
    SELECT
        if(patient_id = survivor_id, 'records merged in a circle', 'merged into a record that is absent or rejected') AS name,
        'warning', count(*), list(DISTINCT _file)
    FROM merges WHERE stands_in GROUP BY name
    {% elif table.name == "diagnoses" %}
    UNION ALL
    SELECT 'its encounter belongs to another patient', 'warning', count(*), list(DISTINCT _file)
    FROM (FROM parsed JOIN encounters USING (encounter_id) WHERE encounters.patient_id <> parsed.patient_id)
    ANTI JOIN dropped USING (_file, file_row_number)
    {% endif %}
    {% if table.columns | selectattr("value_set") | list %}
    UNION ALL
    SELECT 'unmapped ' || _unmapped, if(bool_and(_reason IS NOT NULL), 'error', 'warning'), count(*), list(DISTINCT _file)
    FROM parsed
    WHERE _unmapped IS NOT NULL
    GROUP BY _unmapped
    HAVING count(DISTINCT patient_id) FILTER (patient_id IN {{ known }}) >= 11
        -- Where patients are numbered from 1, every short code is somebody's id too.
        AND coalesce(read_id(nullif(regexp_extract(_unmapped, '"(.{4,})"', 1), '')) NOT IN {{ known }}, true)
    QUALIFY row_number() OVER (ORDER BY count(*) DESC, _unmapped) <= 10
    {% endif %}
)

SELECT * FROM findings WHERE rows > 0 ORDER BY severity, rows DESC, check_name
