-- One row per table and study: the extract that its rows are from. A table without a study is from the release's own.
INSERT INTO results.freshness
WITH of_studies AS (
    SELECT unnest(from_json($origins, '[{
        "table_name": "VARCHAR", "study": "VARCHAR", "extract": "VARCHAR", "extract_ends_at": "TIMESTAMPTZ"
    }]'), recursive := true)
),

tables AS (
    SELECT table_schema || '.' || table_name AS table_name FROM information_schema.tables WHERE table_catalog = 'warehouse'
)

FROM of_studies
UNION ALL
SELECT table_name, NULL, $extract, $extract_ends_at::TIMESTAMPTZ FROM tables ANTI JOIN of_studies USING (table_name)
ORDER BY ALL
