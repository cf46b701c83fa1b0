-- The day's mornings, one for each patient, with where the patient is.
{% if is_now %}
SELECT mornings.* REPLACE (stay.record_id AS record_id), site, unit
FROM mornings
JOIN (FROM open_stays WHERE reason IS NULL) AS stay USING (patient_id)
{% else %}
SELECT mornings.*, site, unit
FROM mornings
JOIN stay_records USING (record_id)
JOIN patients ON patients.patient_id = mornings.patient_id
WHERE coalesce(death_at > known_by, true)
{% endif %}
QUALIFY row_number() OVER (PARTITION BY mornings.patient_id ORDER BY known_by DESC, mornings.encounter_id, site, unit) = 1
