-- What the first values of a column hold, for `init` to tell a time of day from a date.
WITH sample AS (
    SELECT read_id(without_blanks({{ header | identifier }})) AS text FROM file WHERE text <> 'NA' LIMIT 10000
)

SELECT
    coalesce(max(len(text)) FILTER (regexp_full_match(text, '\d+')), 0) AS digits,
    coalesce(bool_and(regexp_full_match(text, '\d+')), false) AS is_whole,
    coalesce(avg(is_time_of_day(time_of_day(text, 4))::INTEGER) >= 0.9, false) AS is_clock,
    coalesce(bool_and(is_time_of_day(time_of_day(text, 6))), false) AS is_clock_with_seconds,
    NOT coalesce(bool_or(contains(text, ':')), true) AS is_date,
    count(*) = 0 AS is_empty
FROM sample
