-- An order names its drug, or refers to a Medication that does.
WITH orders AS (
    SELECT unnest(from_json(resource, '{
        "status": "VARCHAR", "doNotPerform": "BOOLEAN", "authoredOn": "VARCHAR",
        "subject": {"reference": "VARCHAR", "identifier": "JSON"},
        "encounter": {"reference": "VARCHAR", "identifier": "JSON"},
        "medicationCodeableConcept": {"text": "VARCHAR", "coding": [{"display": "VARCHAR", "code": "VARCHAR"}]},
        "medicationReference": {"reference": "VARCHAR", "display": "VARCHAR"},
        "dosageInstruction": [{"route": {"text": "VARCHAR", "coding": [{"display": "VARCHAR", "code": "VARCHAR"}]}}]
    }'))
    FROM medicationrequest
),

drugs AS (
    SELECT id AS drug_id, min(coalesce(code.text, code.coding[1].display, code.coding[1].code)) AS drug
    FROM (
        SELECT unnest(from_json(resource, '{
            "id": "VARCHAR", "code": {"text": "VARCHAR", "coding": [{"display": "VARCHAR", "code": "VARCHAR"}]}
        }'))
        FROM medication
    )
    GROUP BY id
)

SELECT
    linked_id(subject) AS patient_id,
    coalesce(stay_id, linked_id(encounter)) AS encounter_id,
    coalesce(
        medicationCodeableConcept.text,
        medicationCodeableConcept.coding[1].display,
        medicationCodeableConcept.coding[1].code,
        medicationReference.display,
        drug,
        medicationReference.reference
    ) AS name,
    coalesce(
        dosageInstruction[1].route.text, dosageInstruction[1].route.coding[1].display, dosageInstruction[1].route.coding[1].code
    ) AS route,
    whole_time(authoredOn) AS ordered_at
FROM orders
LEFT JOIN drugs ON drug_id = id_in(medicationReference.reference)
LEFT JOIN segments ON segment_id = linked_id(encounter)
WHERE coalesce(status, '') NOT IN ('draft', 'cancelled', 'entered-in-error') AND doNotPerform IS NOT true
