-- One row per Encounter resource, with its class as one of HL7's codes where that can be told.
-- Epic's class is a stage of its own workflow. Its patient class, like Oracle's, is one of the types.
WITH parsed AS (
    SELECT unnest(from_json(resource, '{
        "id": "VARCHAR", "meta": {"lastUpdated": "VARCHAR"}, "status": "VARCHAR", "identifier": [{"system": "VARCHAR"}],
        "class": {"system": "VARCHAR", "code": "VARCHAR", "display": "VARCHAR", "userSelected": "BOOLEAN"},
        "type": [{"coding": [{"system": "VARCHAR", "code": "VARCHAR", "display": "VARCHAR", "userSelected": "BOOLEAN"}]}],
        "priority": {
            "text": "VARCHAR",
            "coding": [{"system": "VARCHAR", "code": "VARCHAR", "display": "VARCHAR", "userSelected": "BOOLEAN"}]
        },
        "serviceType": {
            "text": "VARCHAR",
            "coding": [{"system": "VARCHAR", "code": "VARCHAR", "display": "VARCHAR", "userSelected": "BOOLEAN"}]
        },
        "location": [{
            "location": {"reference": "VARCHAR", "display": "VARCHAR"}, "status": "VARCHAR",
            "physicalType": {"coding": [{"code": "VARCHAR"}]}, "period": {"start": "VARCHAR"}
        }],
        "subject": {"reference": "VARCHAR", "identifier": "JSON"}, "partOf": {"reference": "VARCHAR"},
        "period": {"start": "VARCHAR", "end": "VARCHAR"}, "serviceProvider": {"reference": "VARCHAR", "display": "VARCHAR"},
        "reasonCode": [{"coding": [{"system": "VARCHAR", "code": "VARCHAR", "userSelected": "BOOLEAN"}]}],
        "reasonReference": [{"reference": "VARCHAR"}],
        "diagnosis": [{
            "condition": {"reference": "VARCHAR"}, "use": {"coding": [{"system": "VARCHAR", "code": "VARCHAR"}]}, "rank": "VARCHAR"
        }],
        "contained": [{
            "resourceType": "VARCHAR", "id": "VARCHAR", "recordedDate": "VARCHAR",
            "code": {"coding": [{"system": "VARCHAR", "code": "VARCHAR", "userSelected": "BOOLEAN"}]},
            "verificationStatus": {"coding": [{"system": "VARCHAR", "code": "VARCHAR"}]}
        }],
        "hospitalization": {
            "admitSource": {"coding": [{"system": "VARCHAR", "code": "VARCHAR", "userSelected": "BOOLEAN"}]},
            "dischargeDisposition": {
                "text": "VARCHAR",
                "coding": [{"system": "VARCHAR", "code": "VARCHAR", "display": "VARCHAR", "userSelected": "BOOLEAN"}]
            }
        }
    }'))
    FROM encounter
),

typed AS (
    SELECT
        *,
        flatten(list_transform(type, lambda each: each.coding)) AS types,
        coding_in(types, '698084\.10110$|/codeSet/71$') AS vendor_class
    FROM parsed
)

SELECT
    *,
    CASE
        WHEN regexp_matches(coalesce(class.system, 'ActCode'), 'ActCode|ActEncounterCode|113883\.5\.4$', 'i')
            AND class.code IS NOT NULL THEN class.code
        ELSE coalesce(
            class_named(class.display),
            class_named(vendor_class.display),
            CASE coding_in(list_append(types, class), 'v2[-/]0004|113883\.12\.4$').code
                WHEN 'E' THEN 'EMER' WHEN 'I' THEN 'IMP' WHEN 'O' THEN 'AMB' WHEN 'R' THEN 'AMB' WHEN 'P' THEN 'PRENC'
            END,
            class.code
        )
    END AS class_code
FROM typed
