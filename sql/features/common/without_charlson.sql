-- One row per index episode whose Charlson conditions are unknown, because they are defined by ICD codes:
-- the extract has none, or most of the patient's codes by then are SNOMED, or are of no known system.
SELECT encounter_id
FROM index_episodes
WHERE NOT $has_icd_diagnoses

UNION

SELECT encounter_id
FROM known_diagnoses
GROUP BY encounter_id
HAVING count(*) FILTER (prefix(code, 'snomed:')) > count(*) / 2

UNION

SELECT encounter_id
FROM (
    SELECT patient_id, code, system, min(known_at(recorded_at, closed_at)) AS known
    FROM diagnoses
    SEMI JOIN (FROM diagnoses WHERE system IS NULL) USING (patient_id)
    LEFT JOIN closings USING (encounter_id, patient_id)
    GROUP BY patient_id, code, system
) AS coded
JOIN index_episodes AS episode ON coded.patient_id = episode.patient_id AND known <= predicted_at
GROUP BY encounter_id
HAVING count(DISTINCT code) FILTER (system IS NULL) > count(DISTINCT code) / 2
