-- Whether the source's times tell final codes from working diagnoses: most stays with any diagnosis have a final one.
{% from "coding/is_final.sql" import is_final %}
SELECT count(DISTINCT encounter_id) FILTER ({{ is_final("diagnoses", "stay") }}) > count(DISTINCT encounter_id) / 2
FROM diagnoses
JOIN (SELECT encounter_id, ended_at FROM encounters WHERE kind = 'inpatient' AND ended_at IS NOT NULL) AS stay
    USING (encounter_id)
