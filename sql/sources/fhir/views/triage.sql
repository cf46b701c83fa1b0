-- One row per encounter with a triage level or complaint: the first of each, since later ones were not known at triage.
WITH notes AS (
    SELECT unnest(from_json(resource, '{
        "status": "VARCHAR", "code": {"coding": [{"system": "VARCHAR", "code": "VARCHAR"}]},
        "encounter": {"reference": "VARCHAR", "identifier": "JSON"}, "effectiveDateTime": "VARCHAR", "valueString": "VARCHAR",
        "valueInteger": "VARCHAR", "valueQuantity": {"value": "VARCHAR"},
        "valueCodeableConcept": {
            "text": "VARCHAR",
            "coding": [{"system": "VARCHAR", "code": "VARCHAR", "display": "VARCHAR", "userSelected": "BOOLEAN"}]
        }
    }'))
    FROM observation
    WHERE contains(resource, '"56839-4"') OR contains(resource, '"75636-1"') OR contains(resource, '"8661-1"')
),

answers AS (
    SELECT
        linked_id(encounter) AS id,
        list_transform(code.coding, lambda coding: standard_code([coding], loinc())) AS questions,
        coalesce(
            valueString,
            valueInteger,
            valueQuantity.value,
            valueCodeableConcept.text,
            best_coding(valueCodeableConcept.coding, loinc() || '|' || snomed()).display
        ) AS answer,
        (read_time(effectiveDateTime), answer) AS in_order
    FROM notes
    WHERE coalesce(status, '') NOT IN ('cancelled', 'entered-in-error')
)

SELECT
    id,
    arg_min(answer, in_order) FILTER (list_has_any(questions, ['56839-4', '75636-1'])) AS acuity,
    arg_min(answer, in_order) FILTER (list_contains(questions, '8661-1')) AS chief_complaint
FROM answers
GROUP BY id
