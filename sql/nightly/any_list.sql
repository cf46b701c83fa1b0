-- A list with every column of today's, though an earlier version may have written it.
FROM {{ worklist }}
UNION ALL BY NAME (
    SELECT
        NULL::VARCHAR AS discharge_encounter_id, NULL::DOUBLE AS risk_at_discharge, NULL::BOOLEAN AS is_stale,
        NULL::VARCHAR AS cautions
    LIMIT 0
)
