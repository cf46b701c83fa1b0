-- For each name in a long table of measurements: its median, and whether most of its rows give a unit.
SELECT
    trim({{ name.name | identifier }}) AS name,
    median(try_cast(replace({{ value.name | identifier }}, ',', '.') AS DOUBLE)) AS median,
    {{ "avg((as_id(" ~ unit.name | identifier ~ ") IS NOT NULL)::INTEGER) > 0.5" if unit else "false" }} AS has_units
FROM ({{ rows }})
WHERE {{ name.name | identifier }} IS NOT NULL
GROUP BY 1
ORDER BY count(*) DESC, 1
