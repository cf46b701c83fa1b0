-- One row per column: how many of its values can be read only one way, only the other, or both ways.
SELECT
    name,
    coalesce(sum(rows) FILTER (first IS NOT NULL AND second IS NULL), 0) AS first,
    coalesce(sum(rows) FILTER (readings.first IS NULL AND second IS NOT NULL), 0) AS second,
    coalesce(sum(rows) FILTER (readings.first <> readings.second), 0) AS either,
    coalesce(sum(rows) FILTER (has_short_year AND coalesce(readings.first, readings.second) IS NOT NULL), 0) AS short_years,
    -- Such as 24/03/15, which may also start with its year.
    bool_or(has_short_year AND readings.first IS NULL AND readings.second IS NOT NULL) AS has_day_or_year
FROM readings
GROUP BY name
ORDER BY name
