-- Numbers and words share one column, so only the setting can say that a comma is a decimal one.
{% if decimal == "," %}
SELECT * REPLACE (regexp_replace(value, '^(-?\d+),(\d+ ?%?)$', '\1.\2') AS value)
{% endif %}
FROM judged
