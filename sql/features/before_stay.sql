-- The year before the stay. Earlier stays and drug orders are in `earlier_use` and `medications`.
{% from "features/common/events.sql" import year_before %}
{% from "features/common/period_columns.sql" import chapters %}
{% set counts = {"before_lab_tests": "fact = 'lab'"} %}
{% for chapter in chapters %}
{% set _ = counts.update({"before_chapter_" ~ chapter: "fact = 'diagnosis' AND name = '" ~ chapter ~ "'"}) %}
{% endfor %}
{{ year_before("timeline", dict(counts, before_appointments="fact = 'appointment'")) }}
