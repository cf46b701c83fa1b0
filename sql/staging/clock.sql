-- What the values of a column of times show, or the first `limit` of them.
SELECT
    count(*) AS different_values,
    count(*) FILTER (NOT is_midnight(moment) AND is_utc_midnight(moment)) AS utc_midnights,
    count(*) FILTER (NOT is_midnight(moment) AND NOT is_utc_midnight(moment)) AS times_of_day
FROM (
    SELECT DISTINCT moment
    FROM (SELECT {{ name }} AS moment FROM parsed WHERE {{ name }} IS NOT NULL {% if limit %}LIMIT {{ limit }}{% endif %})
)
