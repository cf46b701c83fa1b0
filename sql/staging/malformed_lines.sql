-- One row per line that could not be split into columns. `fault` is set where the whole file is in doubt.
{% if has_read_text %}
SELECT
    parse_filename(scans.file_path) AS file,
    errors.line::BIGINT AS line,
    any_value(errors.csv_line) AS text,
    max(CASE
        WHEN errors.error_type = 'INVALID ENCODING' THEN 'not UTF-8 text. Save the file as UTF-8.'
        WHEN errors.error_type = 'LINE SIZE OVER MAXIMUM' THEN 'the line is longer than the limit of 2 MB.'
        WHEN errors.error_type = 'UNQUOTED VALUE' AND contains(trim(errors.csv_line, E'\r\n'), E'\n')
            THEN 'a quote opens here and does not close, which hides the lines after it.'
    END) AS fault
FROM reject_errors AS errors
JOIN reject_scans AS scans USING (scan_id, file_id)
GROUP BY scans.file_path, errors.line
{% else %}
SELECT '' AS file, 0::BIGINT AS line, '' AS text, '' AS fault LIMIT 0
{% endif %}
