{# Expressions over rows of `encounters` or `episodes`. Each argument is the alias of such a row. #}

{# The latest moment that a row's end can stand for. #}
{% macro ended_by(row) -%}
if({{ row }}.is_end_a_date, end_of_day({{ row }}.ended_at::DATE), {{ row }}.ended_at)
{%- endmacro %}

{# Whether a stay starts between a visit's start and some hours after its end.
   A start that is only a date does when it is one of the visit's dates. #}
{% macro starts_with_visit(visit, stay, hours) -%}
CASE
    WHEN is_midnight({{ stay }}.started_at)
        THEN {{ stay }}.started_at::DATE BETWEEN {{ visit }}.started_at::DATE AND {{ visit }}.ended_at::DATE
    ELSE {{ stay }}.started_at BETWEEN {{ visit }}.started_at AND hours_after({{ ended_by(visit) }}, {{ hours }})
END
{%- endmacro %}

{# The stay is the visit's admission, where no disposition says otherwise. A patient may wait hours for a bed. #}
{% macro is_admission_of(visit, stay) -%}
{{ stay }}.kind IN ('inpatient', 'observation') AND {{ starts_with_visit(visit, stay, hours=6) }}
{%- endmacro %}
