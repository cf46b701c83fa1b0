-- ICD codes come first, because they tell which stays were planned. One procedure may need several.
WITH done AS (
    SELECT unnest(from_json(resource, '{
        "id": "VARCHAR", "status": "VARCHAR", "subject": {"reference": "VARCHAR", "identifier": "JSON"},
        "encounter": {"reference": "VARCHAR", "identifier": "JSON"},
        "code": {"text": "VARCHAR", "coding": [{"system": "VARCHAR", "code": "VARCHAR", "userSelected": "BOOLEAN"}]},
        "performedDateTime": "VARCHAR", "performedPeriod": {"start": "VARCHAR"}
    }'))
    FROM procedure
),

-- An encounter may list its procedures among its diagnoses.
listed AS (
    SELECT id_in(reference) AS id, min(visit_id) AS listing_id
    FROM (SELECT visit_id, unnest(diagnosis).condition.reference AS reference FROM held)
    WHERE contains(reference, 'Procedure/')
    GROUP BY ALL
),

coded AS (
    SELECT
        linked_id(subject) AS patient_id,
        coalesce(linked_id(encounter), listing_id) AS visit_id,
        unnest(coalesce(
            nullif(codings_in(code.coding, icd10()), []),
            nullif(codings_in(code.coding, icd9()), []),
            [coalesce(coding_in(code.coding, cpt()), best_coding(code.coding, snomed()))]
        )) AS coding,
        code.text,
        coalesce(performedDateTime, performedPeriod.start) AS stated_time
    FROM done
    LEFT JOIN listed USING (id)
    WHERE coalesce(status, '') NOT IN ('preparation', 'not-done', 'entered-in-error')
)

SELECT
    patient_id,
    coalesce(stay_id, visit_id) AS encounter_id,
    system_named(coding.system) AS system,
    coalesce(coding.code, text) AS code,
    event_time(stated_time, visit_id) AS performed_at
FROM coded
LEFT JOIN segments ON segment_id = visit_id
