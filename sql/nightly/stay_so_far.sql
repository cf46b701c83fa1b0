-- The mornings of `present`, and the earlier ones of the same stays.
SELECT *, (day - started_at::DATE)::BIGINT AS _days
FROM (
    SELECT *, true AS _is_today FROM present
    UNION ALL BY NAME
    SELECT *, false AS _is_today
    FROM mornings
    SEMI JOIN present ON present.first_record_id = mornings.first_record_id AND present.day > mornings.day
)
