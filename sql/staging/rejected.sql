-- One row per rejected row or line, with its reason.
SELECT
    '{{ table.name }}' AS table_name,
    _file AS file,
    dropped.reason,
    coalesce(_row, to_json(struct_pack({{ columns | map("identifier") | join(", ") }}))::VARCHAR) AS "row"
FROM parsed
JOIN (FROM dropped WHERE outcome = 'rejected') AS dropped USING (_file, file_row_number)

UNION ALL

SELECT '{{ table.name }}', file, 'malformed line', to_json({'line': line, 'text': text})::VARCHAR
FROM malformed
