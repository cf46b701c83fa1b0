{# What the post-discharge paper's Table 1 takes from more than one period, as aggregates of `timeline`. #}
count(*) FILTER (fact = 'lab')::INTEGER AS {{ period }}_lab_tests,
{% for lab in ("glucose", "creatinine", "ptt", "hematocrit", "bicarbonate", "potassium", "sodium") if period != "before" %}
avg(value) FILTER (fact = 'lab' AND name = '{{ lab }}') AS {{ period }}_mean_{{ lab }},
{% endfor %}
{% for chapter in code_rows("chapters") | map(attribute="chapter") | unique %}
count(*) FILTER (fact = 'diagnosis' AND name = '{{ chapter }}')::INTEGER AS {{ period }}_chapter_{{ chapter }},
{% endfor %}
