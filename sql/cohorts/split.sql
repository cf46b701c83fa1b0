-- The cohort. A fifth of the patients are held out by MD5, which no library upgrade and no new row can change.
SELECT
    encounter_id,
    patient_id,
    {% if has_windows %}
    window_days,
    {% endif %}
    predicted_at,
    label,
    outcome_encounter_id,
    outcome_at,
    {% if has_deaths %}
    died_in_hospital,
    {% endif %}
    if(('0x' || left(md5($seed || ':' || patient_id), 8))::UBIGINT % 5 = 0, 'test', 'train') AS split
FROM labelled
ORDER BY ALL
