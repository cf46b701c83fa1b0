-- The rows of an earlier night's list whose window is still open and who have not come back, by today's extract.
-- An episode that has left the extract, as with a deleted patient, goes too. A merge gives a row its new patient.
WITH found AS (
    SELECT kept.* REPLACE (encounters.patient_id AS patient_id), encounters.started_at
    FROM kept
    JOIN encounters USING (encounter_id)
    WHERE coalesce(closes_at > $scored_at::TIMESTAMPTZ, true)
)

FROM found
WHERE NOT EXISTS (
    FROM encounters AS later
    WHERE later.patient_id = found.patient_id
        AND later.encounter_id NOT IN (found.encounter_id, coalesce(found.discharge_encounter_id, ''))
        AND list_contains($outcome_kinds::VARCHAR[], later.kind)
        AND ($first_return_only OR NOT later.planned)
        AND later.started_at >= if(later.is_start_a_date, found.discharged_at::DATE::TIMESTAMPTZ, found.discharged_at)
)
QUALIFY row_number() OVER (PARTITION BY patient_id ORDER BY discharged_at DESC, encounter_id) = 1
