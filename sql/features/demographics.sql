-- Age and sex. Race, ethnicity and marital status are features only when a study asks.
SELECT
    encounter_id,
    age,
    {% if at_triage %}
    if(age < 2, date_sub('month', birth_date, started_at::DATE), NULL)::INTEGER AS infant_age_months,
    {% endif %}
    sex,
    {% for name in features.patient_columns | unique %}
    plain({{ name }}) AS {{ name }},
    {% endfor %}
FROM patients
JOIN index_episodes USING (patient_id)
