{# NULL for each mark of "not recorded" that an extract or the study's prepared table may have. #}
{% macro unless_blank(cell) %}
if(list_contains($missing::VARCHAR[], trim({{ cell }})), NULL, nullif(without_blanks({{ cell }}), 'NA'))
{% endmacro %}
