-- What a report must say about any cohort of this extract.
SELECT
    $has_diagnoses AS has_diagnoses,
    {% if reads_procedures %}
    NOT EXISTS (FROM procedures) AS lacks_procedures,
    {% endif %}
    EXISTS (FROM staged_encounters WHERE disposition IS NOT NULL) AS has_dispositions,
    EXISTS (FROM encounters WHERE kind = $kind AND recorded_disposition IS NULL AND disposition IS NOT NULL)
        AS has_derived_dispositions,
    EXISTS (FROM staged_patients WHERE death_at IS NOT NULL) AS has_deaths,
    EXISTS (FROM patients WHERE isinf(death_at) OR earliest_death_at IS NOT NULL) AS has_undated_deaths,
    EXISTS (FROM encounters WHERE disposition = 'died') AS has_hospital_deaths
