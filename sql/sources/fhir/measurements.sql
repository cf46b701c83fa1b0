-- Results that are numbers, with each component of a panel such as blood pressure. "<5" counts as 5.
WITH observations AS (
    SELECT unnest(from_json(resource, '{
        "status": "VARCHAR", "subject": {"reference": "VARCHAR", "identifier": "JSON"},
        "encounter": {"reference": "VARCHAR", "identifier": "JSON"},
        "effectiveDateTime": "VARCHAR", "effectiveInstant": "VARCHAR", "effectivePeriod": {"start": "VARCHAR"},
        "issued": "VARCHAR", "code": {"coding": [{"system": "VARCHAR", "code": "VARCHAR", "userSelected": "BOOLEAN"}]},
        "valueQuantity": {"value": "VARCHAR", "system": "VARCHAR", "code": "VARCHAR", "unit": "VARCHAR"},
        "valueInteger": "VARCHAR",
        "component": [{
            "code": {"coding": [{"system": "VARCHAR", "code": "VARCHAR", "userSelected": "BOOLEAN"}]},
            "valueQuantity": {"value": "VARCHAR", "system": "VARCHAR", "code": "VARCHAR", "unit": "VARCHAR"},
            "valueInteger": "VARCHAR"
        }]
    }'))
    FROM observation
),

results AS (
    SELECT
        status,
        linked_id(subject) AS patient_id,
        linked_id(encounter) AS visit_id,
        coalesce(whole_time(effectiveDateTime), effectiveInstant, whole_time(effectivePeriod.start), issued) AS measured_at,
        issued AS resulted_at,
        unnest(list_append(component, struct_pack(code, valueQuantity, valueInteger))) AS result
    FROM observations
)

SELECT
    patient_id,
    coalesce(stay_id, visit_id) AS encounter_id,
    measure_in(result.code.coding) AS measure,
    coalesce(result.valueQuantity.value, result.valueInteger) AS value,
    CASE
        WHEN result.valueQuantity.system = 'http://unitsofmeasure.org' OR result.valueQuantity.system IS NULL
            THEN coalesce(result.valueQuantity.code, result.valueQuantity.unit)
        ELSE coalesce(result.valueQuantity.unit, result.valueQuantity.code)
    END AS unit,
    measured_at,
    resulted_at
FROM results
LEFT JOIN segments ON segment_id = visit_id
WHERE value IS NOT NULL AND coalesce(status, '') NOT IN ('cancelled', 'entered-in-error')
