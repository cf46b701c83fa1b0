-- One row per study: which extract and model its tables came from, and how its last run went.
INSERT INTO results.provenance BY NAME
SELECT unnest(from_json($provenance, '[{
    "study": "VARCHAR", "extract": "VARCHAR", "as_of": "VARCHAR", "model_id": "VARCHAR",
    "trained_at": "TIMESTAMPTZ", "built_at": "TIMESTAMPTZ", "status": "VARCHAR", "is_simulated": "BOOLEAN"
}]'), recursive := true)
