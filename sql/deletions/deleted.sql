-- One row per id of a deleted person: each `patient_id` that they have had, and each `encounter_id`.
-- `survivor_id` is the id under which they were deleted.
WITH records AS (
    SELECT survivor_id, patient_id FROM remembered WHERE patient_id IS NOT NULL
    {% if patients %}
    UNION SELECT patient_id, patient_id FROM {{ patients }}
    {% if merges %}
    UNION SELECT survivor_id, patient_id FROM {{ merges }} WHERE survivor_id IN (SELECT patient_id FROM {{ patients }})
    {% endif %}
    {% endif %}
),

owners AS (
    SELECT encounter_id, patient_id FROM released
    {% if encounters %}
    UNION ALL SELECT encounter_id, patient_id FROM {{ encounters }}
    {% endif %}
),

ids AS (
    FROM remembered
    UNION SELECT survivor_id, patient_id, NULL FROM records
    UNION SELECT survivor_id, NULL, encounter_id FROM owners JOIN records USING (patient_id)
),

present AS (
    SELECT patient_id AS id FROM staged_patients
    {% if merges %}
    UNION ALL
    SELECT patient_id FROM {{ merges }} WHERE survivor_id IN (SELECT patient_id FROM staged_patients)
    {% endif %}
)

-- Whoever is staged again is back, as is a record or an encounter that has gone to someone who is staged.
SELECT ids.*
FROM ids
ANTI JOIN present AS survivor ON survivor.id = ids.survivor_id
ANTI JOIN present AS record ON record.id = ids.patient_id
ANTI JOIN staged_encounters AS encounter ON encounter.encounter_id = ids.encounter_id
