-- `kind` and `planned` list codes from general to specific, so that settings can tell apart what a class doesn't.
WITH triage_notes AS (
    SELECT unnest(from_json(resource, '{
        "status": "VARCHAR", "code": {"coding": [{"system": "VARCHAR", "code": "VARCHAR"}]},
        "encounter": {"reference": "VARCHAR", "identifier": "JSON"}, "effectiveDateTime": "VARCHAR", "valueString": "VARCHAR",
        "valueInteger": "VARCHAR", "valueQuantity": {"value": "VARCHAR"},
        "valueCodeableConcept": {"text": "VARCHAR", "coding": [{"display": "VARCHAR"}]}
    }'))
    FROM observation
    WHERE contains(resource, '"56839-4"') OR contains(resource, '"75636-1"') OR contains(resource, '"8661-1"')
),

answers AS (
    SELECT
        linked_id(encounter) AS id,
        loinc_or_first(code.coding) AS question,
        coalesce(
            valueString, valueInteger, valueQuantity.value, valueCodeableConcept.text, valueCodeableConcept.coding[1].display
        ) AS answer,
        (read_time(effectiveDateTime), answer) AS in_order
    FROM triage_notes
    WHERE status NOT IN ('cancelled', 'entered-in-error')
),

-- The first level and complaint, by their LOINC codes. Later ones were not known at triage.
triage AS (
    SELECT
        id,
        arg_min(answer, in_order) FILTER (question IN ('56839-4', '75636-1')) AS acuity,
        arg_min(answer, in_order) FILTER (question = '8661-1') AS chief_complaint
    FROM answers
    GROUP BY id
)

SELECT
    id AS encounter_id,
    linked_id(subject) AS patient_id,
    class.code || '|' || concat_ws('|', coalesce(id_in(identifier[1].system), ''), priority.coding[1].code) AS kind,
    period.start AS started_at,
    -- The end of an encounter that is under way is only expected.
    if(status IN ('arrived', 'triaged', 'in-progress', 'onleave'), NULL, period."end") AS ended_at,
    coalesce(hospitalization.dischargeDisposition.coding[1].code, hospitalization.dischargeDisposition.text) AS disposition,
    -- A short stay is by definition arranged beforehand.
    coalesce(priority.coding[1].code, if(class.code = 'SS', 'EL', NULL)) || '|' || class.code AS planned,
    coalesce(serviceProvider.display, id_in(serviceProvider.reference)) AS site,
    hospitalization.admitSource.coding[1].code AS arrival_mode,
    acuity,
    chief_complaint,
    type[1].coding[1].code AS type,
    serviceType.coding[1].code AS service_type,
    meta.lastUpdated AS updated_at,
    status IN ('planned', 'cancelled', 'entered-in-error') OR segment_id IS NOT NULL AS deleted
FROM visits
LEFT JOIN triage USING (id)
LEFT JOIN segments ON segment_id = id
