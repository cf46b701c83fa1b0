-- What the whole extract records. Each column is a variable of later queries, which may see only some patients.
-- Its times tell final codes from working diagnoses if most stays with any diagnosis have a final one.
{% from "coding/is_final.sql" import is_final %}
SELECT
    EXISTS (FROM diagnoses) AS has_diagnoses,
    EXISTS (FROM diagnoses WHERE system IN ('icd9', 'icd10')) AS has_icd_diagnoses,
    {% if has_measurements %}
    EXISTS (FROM measurements WHERE measure = 'sodium' AND value IS NOT NULL)
        AND EXISTS (FROM measurements WHERE measure IN ('hemoglobin', 'hematocrit') AND value IS NOT NULL)
        AS has_sodium_and_blood_count,
    {% endif %}
    count(DISTINCT encounter_id) FILTER ({{ is_final("diagnoses", "stay") }}) > count(DISTINCT encounter_id) / 2
        AS has_final_codes
FROM diagnoses
JOIN (SELECT encounter_id, ended_at FROM encounters WHERE kind = 'inpatient' AND ended_at IS NOT NULL) AS stay
    USING (encounter_id)
