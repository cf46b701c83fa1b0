-- The labels of each study that has a cohort.
SELECT NULL::VARCHAR AS study, NULL::VARCHAR AS encounter_id, NULL::INTEGER AS window_days, NULL::INTEGER AS label,
    NULL::TIMESTAMPTZ AS outcome_at
WHERE false
{% for study, cohort in cohorts.items() %}
UNION ALL SELECT {{ study | literal }}, encounter_id, window_days, label, outcome_at FROM {{ cohort }}
{% endfor %}
