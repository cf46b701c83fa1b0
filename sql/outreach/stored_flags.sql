-- SQLite's flags, with their types.
SELECT
    study::VARCHAR AS study,
    encounter_id::VARCHAR AS encounter_id,
    patient_id::VARCHAR AS patient_id,
    window_days::INTEGER AS window_days,
    discharged_at::TIMESTAMPTZ AS discharged_at,
    closes_at::TIMESTAMPTZ AS closes_at,
    flagged_at::TIMESTAMPTZ AS flagged_at,
    risk::DOUBLE AS risk,
    arm::VARCHAR AS arm,
    hold_back::DOUBLE AS hold_back
FROM _stored
