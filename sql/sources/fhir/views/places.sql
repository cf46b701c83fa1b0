-- One row per Location resource.
SELECT id AS place_id, min(name) AS place_name, min(physicalType.coding[1].code) AS place_type
FROM (
    SELECT unnest(from_json(resource, '{
        "id": "VARCHAR", "name": "VARCHAR", "physicalType": {"coding": [{"code": "VARCHAR"}]}
    }'))
    FROM location
)
GROUP BY id
