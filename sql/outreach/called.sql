-- The `episodes_asked` whose patient was called, or tried, while the window was open: for that episode, or for another.
-- A call for the episode itself also counts under an id that has since changed, and where `as_of` is in the past.
SELECT encounter_id, min(called_at) AS tried_at, min(called_at) FILTER (outcome = 'reached') AS reached_at
FROM (
    SELECT asked.encounter_id, called_at, outcome
    FROM episodes_asked AS asked
    JOIN (FROM calls WHERE counts) USING (encounter_id)
    WHERE coalesce(called_at >= discharged_at, true)
    UNION ALL
    SELECT asked.encounter_id, called_at, outcome
    FROM episodes_asked AS asked
    JOIN (FROM calls WHERE counts) USING (patient_id)
    WHERE called_at BETWEEN discharged_at AND closes_at
)
GROUP BY encounter_id
