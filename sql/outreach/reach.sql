-- One row per flag, with how its calls went. Days are calendar days.
SELECT
    episodes_asked.*,
    flagged_at::DATE AS day,
    tried_at IS NOT NULL AS is_tried,
    reached_at IS NOT NULL AS is_reached,
    coalesce(reached_at::DATE - coalesce(discharged_at, flagged_at)::DATE <= 2, false) AS is_reached_soon,
    -- A window that was open when the calls began is on neither side.
    CASE
        WHEN flagged_at >= $began::TIMESTAMPTZ THEN 'after'
        WHEN $began IS NULL OR window_closes_at < $began::TIMESTAMPTZ THEN 'before'
    END AS period
FROM episodes_asked
LEFT JOIN called USING (episode)
ORDER BY flagged_at
