{# One row per record of a stay that has ended, with the first moment after the stay's prediction. #}
SELECT record.encounter_id, record.patient_id, record.ended_at, make_timestamptz(epoch_us(stay.ended_at) + 1) AS after_discharge
FROM episode_members AS record
JOIN episodes AS stay ON stay.encounter_id = record.episode_id
WHERE stay.kind = 'inpatient' AND stay.ended_at IS NOT NULL
