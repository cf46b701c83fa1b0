-- SQLite's entries, with their types. A call that `counts` is neither corrected nor withdrawn.
SELECT
    call_id::BIGINT AS call_id,
    patient_id::VARCHAR AS patient_id,
    encounter_id::VARCHAR AS encounter_id,
    outcome::VARCHAR AS outcome,
    call_back_on::DATE AS call_back_on,
    note::VARCHAR AS note,
    recorded_by::VARCHAR AS recorded_by,
    called_at::TIMESTAMPTZ AS called_at,
    recorded_at::TIMESTAMPTZ AS recorded_at,
    coalesce(listed_at::TIMESTAMPTZ, called_at::TIMESTAMPTZ) AS listed_at,
    corrects::BIGINT AS corrects,
    NOT is_corrected::BOOLEAN AND outcome::VARCHAR <> 'withdrawn' AS counts
FROM _stored
