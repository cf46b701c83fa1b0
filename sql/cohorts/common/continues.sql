{# When a record continues an earlier one of its patient and kind. Episodes and features share this rule. #}
{% from "cohorts/common/same_day_return.sql" import is_same_day_return %}

{% macro is_stay(record) -%}
{{ record }}.kind IN ('inpatient', 'observation', 'post_acute')
{%- endmacro %}

{# The latest start that continues a record. One that was never closed must not swallow later stays. #}
{% macro continued_until(record) -%}
CASE
    WHEN {{ record }}.ended_at IS NULL THEN {{ record }}.started_at
    WHEN {{ record }}.recorded_disposition = 'still_a_patient'
        OR ($merges_transfers AND {{ record }}.kind = 'inpatient' AND {{ record }}.recorded_disposition = 'transferred')
        THEN end_of_day({{ record }}.ended_at::DATE + 1)
    WHEN {{ is_stay(record) }} AND {{ record }}.is_end_a_date THEN end_of_day({{ record }}.ended_at::DATE)
    ELSE {{ record }}.ended_at
END
{%- endmacro %}

{% macro is_new_stay(earlier, later) -%}
({{ is_stay(later) }} AND {{ is_same_day_return(earlier, later) }})
{%- endmacro %}
