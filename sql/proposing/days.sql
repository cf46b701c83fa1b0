-- Of the view `file`'s starts and ends, in any spelling: the share that fall on one day, and the last year.
WITH readings AS MATERIALIZED (
    {% with view = "file", names = ["started", "ended"] %}{% include "staging/spellings/times.sql" %}{% endwith %}

),

days AS (
    SELECT
        try_cast(left(coalesce(starts.first, starts.second, started), 10) AS DATE) AS first_day,
        try_cast(left(coalesce(ends.first, ends.second, ended), 10) AS DATE) AS last_day
    FROM file
    LEFT JOIN readings AS starts ON starts.name = 'started' AND starts.text = started
    LEFT JOIN readings AS ends ON ends.name = 'ended' AND ends.text = ended
)

SELECT avg((first_day = last_day)::INTEGER) AS same_day, max(year(first_day)) FILTER (year(first_day) < 4000) AS last_year
FROM days
