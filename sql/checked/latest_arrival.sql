-- The latest unplanned arrival, leaving out isolated later ones such as a booking or a mistyped year.
-- Later rows are isolated when they come at under a quarter of the usual daily rate, and are few.
WITH seen AS (
    SELECT started_at, kind IN ('emergency', 'inpatient', 'observation') AND planned IS NOT true AS is_unplanned_arrival
    FROM staged_encounters
    WHERE coalesce(started_at <= $as_of, true)
),

days AS (
    SELECT started_at::DATE AS day, count(*) AS arrivals, max(started_at) AS latest_at
    FROM seen
    WHERE is_unplanned_arrival OR NOT EXISTS (FROM seen WHERE is_unplanned_arrival)
    GROUP BY day
),

running AS (
    SELECT day, sum(arrivals) OVER (ORDER BY day) AS so_far, sum(arrivals) OVER () AS total FROM days
),

-- The rate of the middle half of the rows, which strays at either end don't move.
usual AS (
    SELECT
        min(day) AS first_day,
        max(total) / 2 / (min(day) FILTER (so_far >= 0.75 * total) - min(day) FILTER (so_far >= 0.25 * total) + 1) AS rate
    FROM running
),

-- This sum rises while rows come at over a quarter of the usual rate, so it peaks on the last day that they do.
last_busy AS (
    SELECT day
    FROM running, usual
    WHERE total - so_far <= greatest(least(3, total // 4), 0.05 * total)
    ORDER BY so_far - rate / 4 * (day - first_day) DESC, day DESC
    LIMIT 1
)

-- An extract that was taken in the night has only a few rows of its last day.
SELECT strftime(max(latest_at), '%Y-%m-%dT%H:%M:%S%z') AS latest_at
FROM days
WHERE day <= (SELECT day + 1 FROM last_busy) AND NOT $is_shifted
