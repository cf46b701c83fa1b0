-- One row per line that could not be split into columns. `fault` is set where the whole file is in doubt.
SELECT
    file,
    line,
    text,
    if(try(json_exists(text, '$.resourceType')), 'another type of resource. Keep one type to a file.', NULL) AS fault
FROM broken_json
{% if has_read_text %}

UNION ALL

SELECT
    parse_filename(scans.file_path),
    errors.line::BIGINT,
    any_value(errors.csv_line),
    max(CASE
        WHEN errors.error_type = 'INVALID ENCODING'
            THEN 'this line is not UTF-8 like the rest. Export the file again, in one encoding.'
        WHEN errors.error_type = 'LINE SIZE OVER MAXIMUM'
            THEN 'the line is longer than the limit of 2 MB (16 MB in NDJSON).'
        WHEN errors.error_type = 'UNQUOTED VALUE' AND contains(trim(errors.csv_line, E'\r\n'), E'\n')
            THEN 'a quote opens here and does not close, which hides the lines after it.'
    END)
FROM reject_errors AS errors
JOIN reject_scans AS scans USING (scan_id, file_id)
-- A line of nothing but separators and spaces is an empty row.
WHERE NOT regexp_full_match(errors.csv_line, '[,;|\s\x1a]*') OR errors.error_type = 'LINE SIZE OVER MAXIMUM'
GROUP BY scans.file_path, errors.line
{% endif %}
