-- Every score given. Format 1 has no `risk_at_discharge`: in a study with one window, its `risk` is that.
FROM {{ files }}
UNION ALL BY NAME (SELECT NULL::DOUBLE AS risk_at_discharge LIMIT 0)
