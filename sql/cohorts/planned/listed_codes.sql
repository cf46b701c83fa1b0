-- One row per code of the table `{{ recorded }}` and CMS list that it is on, by its CCS category or by itself.
-- Prefixes nest, and the longest that starts the code decides.
WITH starts AS (
    SELECT system, code, left(code, unnest(range(1, 8))) AS prefix
    FROM (SELECT DISTINCT system, code FROM {{ recorded }})
),

categories AS (
    SELECT system, code, arg_max(ccs, len(prefix)) AS ccs
    FROM starts
    JOIN (
        SELECT 'icd9' AS system, prefix, ccs FROM {{ codes("cms/ccs_" ~ kind ~ "_icd9") }}
        UNION ALL
        SELECT 'icd10', prefix, ccs FROM {{ codes("cms/ccs_" ~ kind ~ "_icd10") }}
    ) USING (system, prefix)
    GROUP BY system, code
),

lists AS (
    {% for list in lists %}
    SELECT '{{ list }}' AS list, * FROM {{ codes("cms/planned_" ~ list ~ "_" ~ kind) }}{{ " UNION ALL" if not loop.last }}
    {% endfor %}
)

SELECT system, code, list FROM categories JOIN lists USING (system, ccs)
UNION
SELECT system, code, list FROM starts JOIN lists USING (system, prefix) GROUP BY ALL HAVING arg_max(listed, len(prefix)) = '1'
