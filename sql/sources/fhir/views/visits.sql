-- One row per Encounter resource.
SELECT unnest(from_json(resource, '{
    "id": "VARCHAR", "meta": {"lastUpdated": "VARCHAR"}, "status": "VARCHAR", "identifier": [{"system": "VARCHAR"}],
    "class": {"code": "VARCHAR"}, "priority": {"coding": [{"code": "VARCHAR"}]},
    "type": [{"coding": [{"code": "VARCHAR"}]}], "serviceType": {"coding": [{"code": "VARCHAR"}]},
    "subject": {"reference": "VARCHAR", "identifier": "JSON"}, "partOf": {"reference": "VARCHAR"},
    "period": {"start": "VARCHAR", "end": "VARCHAR"}, "serviceProvider": {"reference": "VARCHAR", "display": "VARCHAR"},
    "reasonCode": [{"coding": [{"system": "VARCHAR", "code": "VARCHAR"}]}],
    "diagnosis": [{"condition": {"reference": "VARCHAR"}, "use": {"coding": [{"code": "VARCHAR"}]}, "rank": "VARCHAR"}],
    "hospitalization": {
        "admitSource": {"coding": [{"code": "VARCHAR"}]},
        "dischargeDisposition": {"text": "VARCHAR", "coding": [{"code": "VARCHAR"}]}
    }
}'))
FROM encounter
