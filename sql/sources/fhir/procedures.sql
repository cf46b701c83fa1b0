WITH done AS (
    SELECT unnest(from_json(resource, '{
        "status": "VARCHAR", "subject": {"reference": "VARCHAR", "identifier": "JSON"},
        "encounter": {"reference": "VARCHAR", "identifier": "JSON"},
        "code": {"text": "VARCHAR", "coding": [{"system": "VARCHAR", "code": "VARCHAR"}]},
        "performedDateTime": "VARCHAR", "performedPeriod": {"start": "VARCHAR"}
    }'))
    FROM procedure
)

SELECT
    linked_id(subject) AS patient_id,
    coalesce(stay_id, linked_id(encounter)) AS encounter_id,
    system_named(code.coding[1].system) AS system,
    coalesce(code.coding[1].code, code.text) AS code,
    whole_time(coalesce(performedDateTime, performedPeriod.start)) AS performed_at
FROM done
LEFT JOIN segments ON segment_id = linked_id(encounter)
WHERE coalesce(status, '') NOT IN ('preparation', 'not-done', 'entered-in-error')
