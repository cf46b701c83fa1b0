-- A birth date may be only a year or a month, and is then its first day. Race and ethnicity are US Core's.
WITH parsed AS (
    SELECT unnest(from_json(resource, '{
        "id": "VARCHAR", "meta": {"lastUpdated": "VARCHAR"}, "birthDate": "VARCHAR", "gender": "VARCHAR",
        "deceasedDateTime": "VARCHAR", "maritalStatus": {"text": "VARCHAR", "coding": [{"code": "VARCHAR"}]},
        "extension": [{"url": "VARCHAR", "extension": [{"valueCoding": {"display": "VARCHAR"}, "valueString": "VARCHAR"}]}]
    }'))
    FROM patient
),

described AS (
    SELECT
        *,
        list_filter(extension, lambda each: suffix(each.url, 'us-core-race'))[1].extension[1] AS stated_race,
        list_filter(extension, lambda each: suffix(each.url, 'us-core-ethnicity'))[1].extension[1] AS stated_ethnicity
    FROM parsed
)

SELECT
    id AS patient_id,
    if(strlen(birthDate) IN (4, 7), left(birthDate || '-01-01', 10), birthDate) AS birth_date,
    gender AS sex,
    coalesce(stated_race.valueCoding.display, stated_race.valueString) AS race,
    coalesce(stated_ethnicity.valueCoding.display, stated_ethnicity.valueString) AS ethnicity,
    coalesce(maritalStatus.coding[1].code, maritalStatus.text) AS marital_status,
    deceasedDateTime AS death_at,
    meta.lastUpdated AS updated_at
FROM described
