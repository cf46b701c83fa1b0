-- Equal rows within a file are kept, since two equal doses can be real. A later file's repeat of them is not.
-- One row per repeat: the nth copy of a row, where an earlier file has n copies or more.
{% set quick_hash %}hash({{ columns | map("identifier") | join(", ") }}, _row){% endset %}
-- One file often has most of the rows, and of those only the few that another has too need to be held.
WITH hashed AS (
    SELECT _file, {{ quick_hash }} AS quick_hash
    FROM parsed
    WHERE len($files) > 1 AND {{ quick_hash }} IN (
        SELECT {{ quick_hash }} FROM parsed WHERE _file <> (SELECT _file FROM parsed GROUP BY _file ORDER BY count(*) DESC LIMIT 1)
    )
),

in_several_files AS (
    SELECT quick_hash FROM hashed GROUP BY quick_hash HAVING min(_file) <> max(_file)
),

copies AS (
    SELECT
        _file,
        file_row_number,
        row({{ columns | map("identifier") | join(", ") }}, _row) AS content,
        row_number() OVER (PARTITION BY content, _file ORDER BY file_row_number) AS copy
    FROM parsed
    WHERE len($files) > 1 AND {{ quick_hash }} IN (FROM in_several_files)
)

SELECT _file, file_row_number, 'duplicate' AS outcome
FROM copies
QUALIFY row_number() OVER (PARTITION BY content, copy ORDER BY list_position($files, _file)) > 1
