-- What a report must say about any cohort of this extract.
SELECT
    EXISTS (FROM diagnoses) AS has_diagnoses,
    EXISTS (FROM staged_encounters WHERE disposition IS NOT NULL) AS has_dispositions
