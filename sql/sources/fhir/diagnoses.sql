-- A condition belongs to the encounter that it names, and to each that lists it. An encounter's reason counts too.
WITH conditions AS (
    SELECT unnest(from_json(resource, '{
        "id": "VARCHAR", "subject": {"reference": "VARCHAR", "identifier": "JSON"},
        "encounter": {"reference": "VARCHAR", "identifier": "JSON"},
        "code": {"coding": [{"system": "VARCHAR", "code": "VARCHAR", "userSelected": "BOOLEAN"}]},
        "verificationStatus": {"coding": [{"system": "VARCHAR", "code": "VARCHAR"}]},
        "recordedDate": "VARCHAR", "onsetDateTime": "VARCHAR", "onsetPeriod": {"start": "VARCHAR"}
    }'))
    FROM condition

    UNION ALL BY NAME

    -- The id of a contained resource holds only within its encounter.
    SELECT visit_id || '#' || part.id AS id, subject, part.code, part.verificationStatus, part.recordedDate
    FROM (SELECT visit_id, subject, unnest(contained) AS part FROM held)
    WHERE part.resourceType = 'Condition'
),

listed AS (
    SELECT
        visit_id,
        entry.condition.reference,
        CASE
            WHEN list_contains(list_transform(entry.use.coding, lambda coding: coding.code), 'principal')
                OR coding_in(entry.use.coding, snomed()).code = '8319008' THEN 1
            -- Ranks count within each role, and the first comorbidity is not the principal diagnosis.
            WHEN standard_code(entry.use.coding, 'diagnosis-role') IN ('AD', 'CC', 'CM', 'pre-op', 'post-op') THEN NULL
            ELSE read_rank(entry.rank)
        END AS rank
    FROM (SELECT visit_id, unnest(diagnosis) AS entry FROM held)

    UNION ALL

    SELECT visit_id, unnest(reasonReference).reference, NULL FROM held
),

links AS (
    SELECT id, visit_id, min(rank) AS rank
    FROM (
        SELECT if(prefix(reference, '#'), visit_id || reference, id_of('Condition', reference)) AS id, visit_id, rank
        FROM listed
        UNION ALL
        SELECT id, linked_id(encounter), NULL FROM conditions WHERE linked_id(encounter) IS NOT NULL
    )
    GROUP BY id, visit_id
),

stated AS (
    SELECT
        conditions.subject,
        visit_id,
        unnest(diagnoses_in(code.coding)) AS coding,
        rank,
        -- Many systems date a final diagnosis to the admission, so none counts before its encounter's end.
        CASE
            WHEN visit_id IS NULL THEN latest_time(coalesce(recordedDate, onsetDateTime, onsetPeriod.start))
            WHEN ended_at IS NULL THEN whole_time(recordedDate)
            WHEN read_time(recordedDate) > ended_at THEN recordedDate
            WHEN is_partial(recordedDate) AND recordedDate > ended_at::DATE::VARCHAR THEN latest_time(recordedDate)
        END AS recorded_at
    FROM conditions
    LEFT JOIN links USING (id)
    LEFT JOIN held USING (visit_id)
    WHERE coalesce(standard_code(verificationStatus.coding, 'condition-ver-status'), '')
        NOT IN ('differential', 'refuted', 'entered-in-error')

    UNION ALL

    SELECT subject, visit_id, unnest(diagnoses_in(reason.coding)), NULL, NULL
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
