-- Age and sex. Race, ethnicity and marital status are features only when a study asks.
SELECT
    encounter_id,
    age,
    sex,
    {% for name in features.patient_columns | unique %}
    plain({{ name }}) AS {{ name }},
    {% endfor %}
FROM patients
JOIN index_episodes USING (patient_id)
