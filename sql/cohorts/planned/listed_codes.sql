-- One row per code of the table `{{ recorded }}` and CMS list that it is on, by its CCS category or by itself.
-- Prefixes nest, and the longest that starts the code decides.
{% from "cohorts/common/categories.sql" import categories_of %}
WITH starts AS (
    SELECT system, code, left(code, unnest(range(1, 8))) AS prefix
    FROM (SELECT DISTINCT system, code FROM {{ recorded }})
),

categories AS (
    {{ categories_of(recorded, kind) }}
),

lists AS (
    {% for list in lists %}
    SELECT '{{ list }}' AS list, * FROM {{ codes("cms/planned_" ~ list ~ "_" ~ kind) }}{{ " UNION ALL" if not loop.last }}
    {% endfor %}
)

SELECT system, code, list FROM categories JOIN lists USING (system, ccs)
UNION
SELECT system, code, list FROM starts JOIN lists USING (system, prefix) GROUP BY ALL HAVING arg_max(listed, len(prefix)) = '1'
