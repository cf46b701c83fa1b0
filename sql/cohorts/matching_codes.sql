-- One row per code of `{{ recorded }}` and list of `$code_lists` that it is on, by itself or by its CCS category.
-- Matching each distinct code once makes a long list cost what a short one does.
{% from "cohorts/common/categories.sql" import categories_of %}
WITH lists AS (
    SELECT unnest(from_json($code_lists, '[{
        "list": "INTEGER", "criterion": "VARCHAR", "way": "INTEGER", "needed": "INTEGER", "is_barred": "BOOLEAN",
        "principal_only": "BOOLEAN", "days_before": "INTEGER", "sevenths": "VARCHAR",
        "ranges": [{"low": "VARCHAR", "high": "VARCHAR"}], "categories": ["VARCHAR"]
    }]'), max_depth := 2)
),

recorded AS (
    SELECT DISTINCT system, code FROM {{ recorded }} WHERE EXISTS (FROM lists)
),

matches AS (
    SELECT DISTINCT system, code, list
    FROM recorded
    JOIN (SELECT list, unnest(ranges, recursive := true) FROM lists) ON system || ':' || code BETWEEN low AND high
    {% if has_categories %}
    UNION
    SELECT system, code, list
    FROM ({{ categories_of("recorded", kind) }})
    JOIN (SELECT list, unnest(categories) AS category FROM lists) ON category = system || ':' || ccs
    {% endif %}
)

SELECT * EXCLUDE (sevenths, ranges, categories)
FROM matches
JOIN lists USING (list)
WHERE sevenths = '' OR system <> 'icd10' OR contains(sevenths, code[7])
