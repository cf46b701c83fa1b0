-- A blood pressure such as 120/80 is two rows. One such as 120/P, taken by palpation, is only the first.
SELECT * EXCLUDE (_pressures) REPLACE (
    unnest(if(_pressures IS NULL, [measure], ['sbp', 'dbp'][:len(_pressures)])) AS measure,
    unnest(coalesce(_pressures, [value])) AS value
)
FROM (
    SELECT *, CASE WHEN contains(value, '/') THEN CASE
        WHEN code_key(measure) IN ({{ names | map("literal") | join(", ") }}) AND regexp_matches(value, '^\s*\d+\s*/')
            THEN list_filter(
                [regexp_extract(value, '\d+'), regexp_extract(value, '^[^/]*/\s*(\d+)', 1)], lambda part: part <> ''
            )
    END END AS _pressures
    FROM ({{ rows }})
)
