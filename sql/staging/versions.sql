-- Of rows with one id, the latest `updated_at` wins, else the one in the file that sorts last.
-- One row per row that loses, repeats the winner, deletes the id, or ties with a different row.
{% set key = table.key %}
WITH contested AS (
    SELECT {{ key }} FROM parsed GROUP BY {{ key }} HAVING count(*) > 1 OR bool_or(deleted)
),

versions AS (
    SELECT
        {{ key }} AS id,
        _file,
        file_row_number,
        coalesce(deleted, false) AS is_deleted,
        hash({{ columns | map("identifier") | join(", ") }}, _row, is_deleted) AS content,
        -- Times of update decide only when every version has one.
        if(count(updated_at) OVER same_id = count(*) OVER same_id, updated_at, NULL) AS updated
    FROM parsed
    SEMI JOIN contested USING ({{ key }})
    WINDOW same_id AS (PARTITION BY {{ key }})
),

ranked AS (
    SELECT
        *,
        rank() OVER (PARTITION BY id ORDER BY updated DESC, list_position($files, _file) DESC) = 1 AS is_latest
    FROM versions
),

judged AS (
    SELECT
        _file,
        file_row_number,
        CASE
            WHEN row_number() OVER same_content > 1 THEN 'duplicate'
            WHEN NOT is_latest THEN 'superseded'
            WHEN count(DISTINCT content) FILTER (is_latest) OVER (PARTITION BY id) > 1 THEN 'rejected'
            WHEN is_deleted THEN 'superseded'
        END AS outcome
    FROM ranked
    WINDOW same_content AS (PARTITION BY id, content ORDER BY is_latest DESC, _file, file_row_number)
)

SELECT * FROM judged WHERE outcome IS NOT NULL
