-- Of rows with one id, the latest `updated_at` wins, else the one in the later file.
-- One row per row that loses, repeats the winner, deletes the id, or ties with a different row.
{% set key = table.key %}
-- `$files` is in order of date or number. Of files whose names have the same numbers and months, none is later.
WITH places AS (
    SELECT _file, min(position) OVER (PARTITION BY numbers) AS place
    FROM (
        SELECT
            unnest($files) AS _file,
            generate_subscripts($files, 1) AS position,
            list_filter(
                regexp_extract_all(lower(regexp_replace(_file, '([a-z])([A-Z])', '\1 \2', 'g')), '\pL+|\d+'),
                lambda word: word < 'a' OR word = 'sept' OR try_strptime(word, ['%b', '%B']) IS NOT NULL
            ) AS numbers
    )
),

contested AS (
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
        rank() OVER (PARTITION BY id ORDER BY updated DESC, place DESC) = 1 AS is_latest
    FROM versions
    JOIN places USING (_file)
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
