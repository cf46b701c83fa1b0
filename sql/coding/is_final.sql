{# Whether a diagnosis is one of its record's final codes, which coders enter days after discharge, and not a
   working one. Both arguments are aliases. #}
{% macro is_final(diagnosis, record) -%}
coalesce(known_at({{ diagnosis }}.recorded_at, {{ record }}.ended_at) >= {{ record }}.ended_at, false)
{%- endmacro %}
