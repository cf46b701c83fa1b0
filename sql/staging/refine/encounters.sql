-- An end that is only a date reads as midnight, which is before a start at any hour of the same day.
SELECT * REPLACE (
    CASE
        WHEN ended_at >= started_at OR started_at IS NULL THEN ended_at
        WHEN is_midnight(ended_at) AND ended_at::DATE = started_at::DATE THEN started_at
        ELSE ended_at
    END AS ended_at
)
FROM judged
