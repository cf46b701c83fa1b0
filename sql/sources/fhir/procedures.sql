WITH done AS (
    SELECT unnest(from_json(resource, '{
        "status": "VARCHAR", "subject": {"reference": "VARCHAR"}, "encounter": {"reference": "VARCHAR"},
        "code": {"text": "VARCHAR", "coding": [{"system": "VARCHAR", "code": "VARCHAR"}]},
        "performedDateTime": "VARCHAR", "performedPeriod": {"start": "VARCHAR"}
    }'))
    FROM procedure
)

SELECT
    id_in(subject.reference) AS patient_id,
    coalesce(stay_id, id_in(encounter.reference)) AS encounter_id,
    system_named(code.coding[1].system) AS system,
    coalesce(code.coding[1].code, code.text) AS code,
    whole_time(coalesce(performedDateTime, performedPeriod.start)) AS performed_at
FROM done
LEFT JOIN segments ON segment_id = id_in(encounter.reference)
WHERE coalesce(status, '') NOT IN ('preparation', 'not-done', 'entered-in-error')
