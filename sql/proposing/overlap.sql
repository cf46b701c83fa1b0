-- How many rows find their id in another sheet, and how many of those find their own patient there too.
-- `theirs` is a table that ids.sql has made.
WITH ours AS MATERIALIZED (
    SELECT as_id(cell) AS _id, as_id(owner) AS _owner, cells
    FROM (
        SELECT {{ name | identifier }} AS cell, {{ owner.name | identifier if owner else "NULL::VARCHAR" }} AS owner, count(*) AS cells
        FROM ({{ rows }})
        GROUP BY 1, 2
    )
)

SELECT
    coalesce(sum(cells) FILTER (ours._id IS NOT NULL), 0) AS filled,
    coalesce(sum(cells) FILTER (theirs._id IS NOT NULL), 0) AS found,
    coalesce(sum(cells) FILTER (theirs._id IS NOT NULL AND (_owner IS NULL OR list_contains(_owners, _owner))), 0) AS agreeing,
    count(DISTINCT theirs._id) AS ids
FROM ours
LEFT JOIN {{ theirs }} AS theirs ON theirs._id = ours._id
