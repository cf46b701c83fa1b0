{# What the post-discharge paper's Table 1 takes from more than one period, over rows of `timeline`. #}
{% set chapters = code_rows("chapters") | map(attribute="chapter") | unique | list %}

{% macro period_columns(period) %}
count(*) FILTER (fact = 'lab')::INTEGER AS {{ period }}_lab_tests,
{% for lab in ("glucose", "creatinine", "ptt", "hematocrit", "bicarbonate", "potassium", "sodium") %}
avg(value) FILTER (fact = 'lab' AND name = '{{ lab }}') AS {{ period }}_mean_{{ lab }},
{% endfor %}
{% for chapter in chapters %}
count(*) FILTER (fact = 'diagnosis' AND name = '{{ chapter }}')::INTEGER AS {{ period }}_chapter_{{ chapter }},
{% endfor %}
{% endmacro %}
