-- Whether a flag is for a row's discharge. An episode's id changes when its first record comes late, and its end
-- when its last record does, so either will do. A row number is no id, and is left empty.
{% macro is_same_discharge(flag, row, ended_at) -%}
{{ flag }}.patient_id = {{ row }}.patient_id
    AND ({{ flag }}.encounter_id = {{ row }}.encounter_id OR {{ flag }}.discharged_at = {{ row }}.{{ ended_at }})
{%- endmacro %}
