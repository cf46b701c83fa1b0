-- What a report must say about labels of returns.
SELECT
    strftime(make_timestamptz(epoch_us(ends_at) - ($as_of IS NOT NULL)::INTEGER), '%Y-%m-%d') AS follow_up_ends,
    has_times,
    $is_shifted AS is_shifted,
    (
        SELECT count(*)
        FROM labelled
        JOIN index_episodes USING (encounter_id)
        WHERE label = 0 AND death_at::DATE <= ended_at::DATE + $outcome_days[1]::INTEGER AND len($outcome_days) = 1
    ) AS deaths_without_return
FROM follow_up
