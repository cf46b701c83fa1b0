-- The labels of each study that has a cohort. Only a cohort with several windows has `window_days`.
SELECT
    NULL::VARCHAR AS study, NULL::VARCHAR AS encounter_id, NULL::INTEGER AS window_days, NULL::INTEGER AS label,
    NULL::VARCHAR AS patient_id, NULL::TIMESTAMPTZ AS predicted_at, NULL::TIMESTAMPTZ AS outcome_at
WHERE false
{% for study, cohort in cohorts.items() %}
UNION ALL BY NAME SELECT {{ study | literal }} AS study, * FROM {{ cohort }}
{% endfor %}
