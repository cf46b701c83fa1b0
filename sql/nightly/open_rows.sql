-- The same for a prepared table: each patient's latest row without a label.
SELECT
    encounter_id,
    encounter_id AS discharge_encounter_id,
    patient_id,
    NULL::INTEGER AS window_days,
    predicted_at AS started_at,
    predicted_at AS discharged_at,
    NULL::TIMESTAMPTZ AS closes_at,
    NULL::DOUBLE AS days_left,
    NULL::VARCHAR AS site,
    false AS is_provisional,
    MAP {}::MAP(VARCHAR, VARCHAR) AS contact
FROM {{ cohort }}
WHERE label IS NULL
QUALIFY row_number() OVER (PARTITION BY patient_id ORDER BY predicted_at DESC, encounter_id DESC) = 1
