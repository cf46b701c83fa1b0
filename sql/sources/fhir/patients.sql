-- A birth date that is only a year or a month is its first day, and such a death lies from its first to its last.
WITH parsed AS (
    SELECT unnest(from_json(resource, '{
        "id": "VARCHAR", "meta": {"lastUpdated": "VARCHAR"}, "birthDate": "VARCHAR", "gender": "VARCHAR",
        "deceasedDateTime": "VARCHAR", "deceasedBoolean": "VARCHAR",
        "link": [{"type": "VARCHAR", "other": {"reference": "VARCHAR"}}],
        "maritalStatus": {"text": "VARCHAR", "coding": [{"system": "VARCHAR", "code": "VARCHAR", "userSelected": "BOOLEAN"}]},
        "extension": [{"url": "VARCHAR", "extension": [
            {"url": "VARCHAR", "valueCoding": {"code": "VARCHAR", "display": "VARCHAR"}, "valueString": "VARCHAR"}
        ]}]
    }'))
    FROM patient
),

records AS (
    SELECT
        id AS patient_id,
        if(is_partial(birthDate), left(birthDate || '-01-01', 10), birthDate) AS birth_date,
        gender AS sex,
        us_core(extension, 'race') AS race,
        us_core(extension, 'ethnicity') AS ethnicity,
        coalesce(best_coding(maritalStatus.coding, 'MaritalStatus|NullFlavor').code, maritalStatus.text) AS marital_status,
        latest_time(deceasedDateTime) AS death_at,
        if(is_partial(deceasedDateTime), left(deceasedDateTime || '-01-01', 10), NULL) AS earliest_death_at,
        deceasedBoolean AS deceased,
        list_min(linked_patients(link, 'replaced-by')) AS merged_into,
        linked_patients(link, 'replaces') AS replaces,
        meta.lastUpdated AS updated_at
    FROM parsed
),

-- One row per record that the latest version of another replaces.
replaced AS (
    SELECT old_id AS patient_id, min(patient_id) AS survivor_id
    FROM (
        SELECT patient_id, unnest(replaces) AS old_id
        FROM (FROM records QUALIFY rank() OVER (PARTITION BY patient_id ORDER BY read_time(updated_at) DESC) = 1)
    )
    WHERE old_id <> patient_id
    GROUP BY old_id
)

SELECT records.* EXCLUDE (replaces) REPLACE (coalesce(merged_into, survivor_id) AS merged_into)
FROM records
LEFT JOIN replaced USING (patient_id)

UNION ALL BY NAME

-- An export often leaves out the replaced record, while encounters still name it.
SELECT patient_id, survivor_id AS merged_into FROM replaced ANTI JOIN records USING (patient_id)
