{# One row per code of `recorded` that has a CCS category. `kind` is diagnoses or procedures.
   Prefixes nest, and the longest that starts the code decides. #}
{% macro categories_of(recorded, kind) -%}
SELECT system, code, arg_max(ccs, len(prefix)) AS ccs
FROM (SELECT system, code, left(code, unnest(range(1, 8))) AS prefix FROM (SELECT DISTINCT system, code FROM {{ recorded }}))
JOIN (
    SELECT 'icd9' AS system, prefix, ccs FROM {{ codes("cms/ccs_" ~ kind ~ "_icd9") }}
    UNION ALL
    SELECT 'icd10', prefix, ccs FROM {{ codes("cms/ccs_" ~ kind ~ "_icd10") }}
) USING (system, prefix)
GROUP BY system, code
{%- endmacro %}
