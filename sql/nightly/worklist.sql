-- The worklist, highest risk today first.
SELECT
    $study AS study,
    row_number() OVER (ORDER BY risk DESC, encounter_id)::INTEGER AS rank,
    open_windows.* EXCLUDE (started_at),
    risk,
    risk_at_discharge,
    is_flagged,
    judgement,
    array_to_string(reasons, '; ') AS reasons,
    model_id,
    $scored_at::TIMESTAMPTZ AS scored_at
FROM open_windows
JOIN scored USING (encounter_id)
ORDER BY rank
