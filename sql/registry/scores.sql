-- A night's scores as they are kept for good, without contact details or reasons.
SELECT
    study, encounter_id, patient_id, window_days, risk, risk_at_discharge, is_provisional, model_id, scored_at,
    $extract AS "extract",
    -- A model that had seen later data, as after moving `as_of` back, proves nothing about this night.
    coalesce(($trained_through::TIMESTAMPTZ[])[list_position($model_ids, model_id)] <= scored_at, true) AS is_prospective,
    $run_at::TIMESTAMPTZ AS run_at
FROM {{ worklist }}
