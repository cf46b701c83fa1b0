-- Stays with a triage level of the study's, and no emergency visit in the two days up to their start.
-- The source has put the visit and the stay in one row, so the cohort lacks that admission.
SELECT count(*) AS stays
FROM episodes AS stay
WHERE kind IN ('inpatient', 'observation')
    AND NOT planned
    AND acuity IS NOT NULL
    AND (len($acuity) = 0 OR list_contains($acuity::INTEGER[], acuity))
    AND NOT EXISTS (
        FROM episodes AS visit
        WHERE visit.patient_id = stay.patient_id
            AND visit.kind = 'emergency'
            AND hours_between(visit.started_at, stay.started_at) BETWEEN -24 AND 48
    )
