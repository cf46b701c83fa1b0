-- The `episodes_asked` whose patient was called, or tried, since the discharge: for that episode, or from a list that
-- was made while its window was open. The day's list has the same rule for a window that is open now.
SELECT asked.episode, min(called_at) AS tried_at, min(called_at) FILTER (outcome = 'reached') AS reached_at
FROM episodes_asked AS asked
JOIN (FROM calls WHERE counts) AS call USING (patient_id)
WHERE coalesce(called_at >= discharged_at, true)
    AND (
        call.encounter_id = asked.encounter_id
        OR coalesce(listed_at >= discharged_at, call.encounter_id IS NULL) AND coalesce(listed_at < closes_at, true)
    )
GROUP BY asked.episode
