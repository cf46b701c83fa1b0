-- One row per column that has values: how they repeat, and whether the rows that share one are all of one sex.
-- Ids have a digit, and are neither fractions, times nor dates.
WITH texts AS (
    SELECT name, text, sex
    FROM (
        SELECT {{ "lower(" ~ (sex | identifier) ~ ")" if sex else "NULL" }}, {{ headers | map("identifier") | join(", ") }} FROM cells
    ) AS cells (sex, {% for header in headers %}"{{ loop.index }}"{{ ", " if not loop.last }}{% endfor %})
    UNPIVOT (text FOR name IN ({% for header in headers %}"{{ loop.index }}" AS {{ header | literal }}, {% endfor %}))
),

by_value AS (
    SELECT name, text, count(*) AS rows, min(sex) AS sex, min(sex) = max(sex) AS is_one_sex
    FROM texts
    GROUP BY name, text
)

SELECT
    name,
    count(*) AS distinct_values,
    count(*) / sum(rows) AS distinct_share,
    count(*) FILTER (rows > 1) AS repeated_values,
    avg((regexp_full_match(text, '[\w-]*\d[\w-]*(\.0)?') AND NOT regexp_full_match(text, '\d{1,4}-\w{1,3}-\d{1,4}'))::INTEGER) > 0.9 AS is_like_ids,
    avg(is_one_sex::INTEGER) FILTER (rows > 1) > 0.95 AND entropy(sex) FILTER (rows > 1) > 0.7 AS keeps_sex
FROM by_value
GROUP BY name
ORDER BY name
