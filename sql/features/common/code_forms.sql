{# The forms that codes have in features. #}

{# Of `system:code`: three characters of ICD, four of an ICD-9 E code, and all of a SNOMED code. #}
{% macro diagnosis_category(code) %}
CASE
    WHEN {{ code }} LIKE 'snomed:%' THEN {{ code }}
    WHEN {{ code }} LIKE 'icd9:E%' THEN left({{ code }}, 9)
    ELSE left({{ code }}, instr({{ code }}, ':') + 3)
END
{% endmacro %}

{% macro procedure_code(system, code) %}
concat_ws(':', replace(plain({{ system }}), '_', ''), upper(replace({{ code }}, '.', '')))
{% endmacro %}
