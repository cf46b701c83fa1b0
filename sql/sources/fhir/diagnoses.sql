-- A condition belongs to the encounter that it names, and to each that lists it. An encounter's reason counts too.
WITH conditions AS (
    SELECT unnest(from_json(resource, '{
        "id": "VARCHAR", "subject": {"reference": "VARCHAR", "identifier": "JSON"},
        "encounter": {"reference": "VARCHAR", "identifier": "JSON"},
        "code": {"coding": [{"system": "VARCHAR", "code": "VARCHAR"}]},
        "verificationStatus": {"coding": [{"code": "VARCHAR"}]}, "recordedDate": "VARCHAR", "onsetDateTime": "VARCHAR"
    }'))
    FROM condition
),

held AS (
    SELECT id AS visit_id, read_time(period."end") AS ended_at, subject, reasonCode, diagnosis
    FROM visits
    QUALIFY row_number() OVER (PARTITION BY id ORDER BY read_time(meta.lastUpdated) DESC) = 1
        AND status NOT IN ('planned', 'cancelled', 'entered-in-error')
),

links AS (
    SELECT id, visit_id, min(read_rank(rank)) AS rank
    FROM (
        SELECT
            id_in(listed.condition.reference) AS id,
            visit_id,
            -- Ranks count within each role, and the first comorbidity is not the principal diagnosis.
            if(listed.use.coding[1].code IN ('AD', 'CC', 'CM', 'pre-op', 'post-op'), NULL, listed.rank) AS rank
        FROM (SELECT visit_id, unnest(diagnosis) AS listed FROM held)
        UNION ALL
        SELECT id, linked_id(encounter), NULL FROM conditions WHERE linked_id(encounter) IS NOT NULL
    )
    GROUP BY id, visit_id
),

stated AS (
    SELECT
        conditions.subject,
        visit_id,
        diagnosis_in(code.coding) AS coding,
        rank,
        -- Many systems date a final diagnosis to the admission, so none counts before its encounter's end.
        CASE
            WHEN ended_at IS NULL THEN coalesce(whole_time(recordedDate), if(visit_id IS NULL, whole_time(onsetDateTime), NULL))
            WHEN read_time(recordedDate) > ended_at THEN recordedDate
        END AS recorded_at
    FROM conditions
    LEFT JOIN links USING (id)
    LEFT JOIN held USING (visit_id)
    WHERE coalesce(verificationStatus.coding[1].code, '') NOT IN ('differential', 'refuted', 'entered-in-error')

    UNION ALL

    SELECT subject, visit_id, diagnosis_in(reason.coding), NULL, NULL
    FROM (SELECT subject, visit_id, unnest(reasonCode) AS reason FROM held)
)

SELECT
    linked_id(subject) AS patient_id,
    coalesce(stay_id, visit_id) AS encounter_id,
    system_named(coding.system) AS system,
    coding.code,
    rank,
    recorded_at
FROM stated
LEFT JOIN segments ON segment_id = visit_id
-- One that is only words has no code to stage.
WHERE coding.code IS NOT NULL
