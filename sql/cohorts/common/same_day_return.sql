{# Where dates can't order a discharge and a start on its day, a recorded discharge home says that the patient left
   and came back. Two rows with the same dates are one stay, and a row that was over by the discharge was part of it. #}
{% from "checked/times.sql" import ended_by %}
{% macro is_same_day_return(earlier, later) -%}
CASE
    WHEN {{ earlier }}.recorded_disposition IN ('home', 'home_health')
        AND if({{ later }}.started_at > {{ earlier }}.ended_at, {{ earlier }}.is_end_a_date, {{ later }}.is_start_a_date)
        THEN {{ later }}.started_at::DATE = {{ earlier }}.ended_at::DATE AND coalesce(
            {{ ended_by(later) }} >= {{ earlier }}.ended_at
            AND {{ later }}.ended_at::DATE > {{ earlier }}.started_at::DATE,
            true
        )
    ELSE false
END
{%- endmacro %}
