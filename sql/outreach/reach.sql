-- One row per flag, with how its calls went. Days are calendar days.
SELECT
    episodes_asked.*,
    flagged_at::DATE AS day,
    if($holds_back, patient_id IN (SELECT patient_id FROM episodes_asked WHERE arm = 'held_back'), arm IS NOT DISTINCT FROM 'held_back')
        AS is_held_back,
    tried_at IS NOT NULL AS is_tried,
    reached_at IS NOT NULL AS is_reached,
    coalesce(reached_at::DATE - coalesce(discharged_at, flagged_at)::DATE <= 2, false) AS is_reached_soon,
    -- A window that was open when the calls began is on neither side.
    CASE
        WHEN flagged_at >= began THEN 'after'
        WHEN began IS NULL OR closes_at < began THEN 'before'
    END AS period
FROM episodes_asked
CROSS JOIN (SELECT min(coalesce(listed_at, called_at)) AS began FROM calls WHERE counts)
LEFT JOIN called USING (encounter_id)
ORDER BY flagged_at
