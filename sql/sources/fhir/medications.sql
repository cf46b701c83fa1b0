-- An order names its drug, or refers to a Medication that does.
WITH orders AS (
    SELECT unnest(from_json(resource, '{
        "status": "VARCHAR", "doNotPerform": "BOOLEAN", "authoredOn": "VARCHAR",
        "subject": {"reference": "VARCHAR", "identifier": "JSON"},
        "encounter": {"reference": "VARCHAR", "identifier": "JSON"},
        "medicationCodeableConcept": {
            "text": "VARCHAR",
            "coding": [{"system": "VARCHAR", "code": "VARCHAR", "display": "VARCHAR", "userSelected": "BOOLEAN"}]
        },
        "medicationReference": {"reference": "VARCHAR", "display": "VARCHAR"},
        "dosageInstruction": [{"route": {
            "text": "VARCHAR",
            "coding": [{"system": "VARCHAR", "code": "VARCHAR", "display": "VARCHAR", "userSelected": "BOOLEAN"}]
        }}]
    }'))
    FROM medicationrequest
),

drugs AS (
    SELECT id AS drug_id, min(words_of(code, rxnorm())) AS drug
    FROM (
        SELECT unnest(from_json(resource, '{"id": "VARCHAR", "code": {
            "text": "VARCHAR",
            "coding": [{"system": "VARCHAR", "code": "VARCHAR", "display": "VARCHAR", "userSelected": "BOOLEAN"}]
        }}'))
        FROM medication
    )
    GROUP BY id
)

SELECT
    linked_id(subject) AS patient_id,
    coalesce(stay_id, linked_id(encounter)) AS encounter_id,
    coalesce(
        words_of(medicationCodeableConcept, rxnorm()), medicationReference.display, drug, medicationReference.reference
    ) AS name,
    words_of(dosageInstruction[1].route, snomed()) AS route,
    event_time(authoredOn, linked_id(encounter)) AS ordered_at
FROM orders
LEFT JOIN drugs ON drug_id = id_in(medicationReference.reference)
LEFT JOIN segments ON segment_id = linked_id(encounter)
WHERE coalesce(status, '') NOT IN ('draft', 'cancelled', 'entered-in-error') AND doNotPerform IS NOT true
