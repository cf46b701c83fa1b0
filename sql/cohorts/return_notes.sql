-- What a report must say about labels of returns. An end at a midnight belongs to the day before it.
SELECT
    strftime(make_timestamptz(epoch_us(ends_at) - ($as_of IS NOT NULL OR awaits_codes)::INTEGER), '%Y-%m-%d') AS follow_up_ends,
    awaits_codes,
    EXISTS (FROM index_episodes WHERE is_end_a_date) AS has_dated_ends,
    $is_shifted AS is_shifted,
    $planned_by AS planned_by,
    (
        SELECT count(*)
        FROM labelled
        JOIN index_episodes USING (encounter_id)
        WHERE label = 0 AND death_at::DATE <= ended_at::DATE + $outcome_days[1]::INTEGER AND len($outcome_days) = 1
    ) AS deaths_without_return
FROM follow_up
