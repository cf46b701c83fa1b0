-- Synthea records no disposition, so it is derived.
SELECT
    encounters.id AS encounter_id,
    patient AS patient_id,
    encounterclass AS kind,
    start AS started_at,
    stop AS ended_at,
    encounters.organization AS site,
    providers.speciality AS service,
    payers.name AS payer,
    -- The certification of a death is filed as a visit, days after it.
    code = '308646001' AS deleted
FROM encounters
LEFT JOIN payers ON payers.id = encounters.payer
LEFT JOIN providers ON providers.id = encounters.provider
