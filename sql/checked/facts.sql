-- The facts that features may read: those as of the extract's end, without the outside scores.
FROM all_facts WHERE name NOT IN (
    SELECT name
    FROM (SELECT DISTINCT name FROM staged_facts)
    WHERE list_contains($outside_scores::VARCHAR[], replace(plain(name), '_', ''))
)
