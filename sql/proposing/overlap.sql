-- How many rows find their id in another sheet, and how many of those find their own patient there too.
WITH ours AS MATERIALIZED (
    SELECT as_id({{ name | identifier }}) AS _id, {{ "as_id(" ~ owners[0].name | identifier ~ ")" if owners else "NULL" }} AS _owner
    FROM ({{ rows }})
),

theirs AS (
    SELECT as_id({{ key | identifier }}) AS _id, list({{ "as_id(" ~ owners[1] | identifier ~ ")" if owners else "NULL" }}) AS _owners
    FROM {{ other }}
    GROUP BY 1
)

SELECT
    count(ours._id) AS filled,
    count(theirs._id) AS found,
    count(theirs._id) FILTER (_owner IS NULL OR list_contains(_owners, _owner)) AS agreeing,
    count(DISTINCT theirs._id) AS ids,
    (
        SELECT coalesce(count(number) / (max(number) - min(number) + 1), 0)
        FROM (SELECT try_cast(regexp_extract(_id, '^\D{0,3}(\d+)$', 1) AS DOUBLE) AS number FROM theirs)
    ) AS chance
FROM ours
LEFT JOIN theirs ON theirs._id = ours._id
