-- When each encounter's end, and all that has no time of its own, became known.
-- At triage that is just after the end, or a short visit's final diagnoses would count as known.
SELECT
    encounter_id,
    patient_id,
    kind,
    started_at,
    ended_at,
    disposition,
    make_timestamptz(epoch_us(ended_at) + {{ 1 if at_triage else 0 }}) AS closed_at
FROM encounters
SEMI JOIN index_episodes USING (patient_id)
