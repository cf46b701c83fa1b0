-- `kind` and `planned` list codes from general to specific, so that settings can tell apart what a class doesn't.
WITH coded AS (
    SELECT
        *,
        -- Epic gives the admission type as one of the types, and so does UB-04's code set.
        coalesce(
            coding_in(priority.coding, 'ActPriority|113883\.5\.7$').code,
            CASE coding_in(list_concat(priority.coding, types), 'PriorityTypeOfAdmit|113883\.6\.301\.13$').code
                WHEN '3' THEN 'EL' WHEN '2' THEN 'UR' WHEN '1' THEN 'EM' WHEN '4' THEN 'EM' WHEN '5' THEN 'EM'
            END,
            CASE coding_in(priority.coding, 'v2[-/]0007|113883\.12\.7$').code
                WHEN 'C' THEN 'EL' WHEN 'U' THEN 'UR' WHEN 'E' THEN 'EM' WHEN 'A' THEN 'EM'
            END,
            priority_named(best_coding(priority.coding, snomed()).display),
            priority_named(priority.text),
            priority_named(coding_in(types, '698084\.18875$').display),
            local_coding(priority.coding).code
        ) AS priority_code,
        coding_in(discharge.coding, 'nubc\.org|PatDischargeStatus|113883\.6\.301\.5$').code AS ub04_discharge,
        coding_in(discharge.coding, 'hl7\.org/.*discharge-disposition$|113883\.4\.642\.[14]\.1093$').code AS fhir_discharge,
        local_coding(list_filter(
            discharge.coding, lambda coding: fhir_discharge IS NULL OR coding.code <> fhir_discharge
        )) AS local_discharge
    FROM (SELECT *, hospitalization.dischargeDisposition AS discharge FROM visits)
)

SELECT
    id AS encounter_id,
    linked_id(subject) AS patient_id,
    class_code || '|' || concat_ws('|', coalesce(id_in(identifier[1].system), ''), priority_code) AS kind,
    period.start AS started_at,
    -- The end of an encounter that is under way is only expected.
    if(status IN ('arrived', 'triaged', 'in-progress', 'onleave'), NULL, period."end") AS ended_at,
    CASE
        WHEN ub04_discharge IS NOT NULL THEN 'UB-04|' || if(strlen(ub04_discharge) = 1, '0', '') || ub04_discharge
        -- FHIR has no code for some dispositions, such as leaving unseen.
        WHEN fhir_discharge = 'oth' THEN coalesce(worded_disposition(coalesce(discharge.text, local_discharge.display)), 'oth')
        WHEN fhir_discharge IS NOT NULL THEN fhir_discharge
        -- A site's HOSP need not be FHIR's, which is a hospice.
        WHEN lower(local_discharge.code) = 'hosp' AND local_discharge.system IS NOT NULL
            THEN concat_ws('|', 'local hosp', coalesce(local_discharge.display, discharge.text))
        ELSE nullif(concat_ws('|', local_discharge.code, coalesce(local_discharge.display, discharge.text)), '')
    END AS disposition,
    -- A short stay is by definition arranged beforehand.
    coalesce(priority_code, if(class_code = 'SS', 'EL', NULL)) || '|' || class_code AS planned,
    coalesce(serviceProvider.display, id_in(serviceProvider.reference)) AS site,
    unit,
    words_of(serviceType, snomed() || '|hl7\.org') AS service,
    best_coding(hospitalization.admitSource.coding, 'hl7\.org/.*admit-source$|nubc\.org').code AS arrival_mode,
    acuity,
    chief_complaint,
    coalesce(vendor_class, best_coding(types, snomed() || '|' || cpt() || '|hl7\.org|698084\.30$')).code AS type,
    best_coding(serviceType.coding, snomed() || '|hl7\.org').code AS service_type,
    meta.lastUpdated AS updated_at,
    status IN ('planned', 'cancelled', 'entered-in-error') OR segment_id IS NOT NULL AS deleted
FROM coded
LEFT JOIN triage USING (id)
LEFT JOIN last_units ON visit_id = id AND version IS NOT DISTINCT FROM meta.lastUpdated
LEFT JOIN segments ON segment_id = id
