-- The procedures, with the billed ones known only from the end of their record or, before coding, after the discharge.
-- A billed one that names no encounter is of the stay on whose days it was done.
{% set is_billed = "ltrim(upper(replace(code, '.', '')), '0') IN (FROM billed_codes)" %}
WITH placed AS (
    FROM {{ source }} WHERE (encounter_id IS NULL AND {{ is_billed }}) IS NOT true
    UNION ALL
    SELECT
        procedure.* REPLACE (
            (
                SELECT max((stay.started_at, stay.encounter_id))[2]
                FROM encounters AS stay
                WHERE stay.patient_id = procedure.patient_id
                    AND stay.kind = 'inpatient'
                    AND performed_at::DATE BETWEEN stay.started_at::DATE AND coalesce(stay.ended_at::DATE, 'infinity')
            ) AS encounter_id
        )
    FROM {{ source }} AS procedure
    WHERE encounter_id IS NULL AND {{ is_billed }}
)

{% if role == "mornings" %}
-- One that is dated after that end keeps its date, or it would be known before it was done.
SELECT procedure.* REPLACE (
    if(encounter_id IS NOT NULL AND {{ is_billed }} AND (performed_at > ended_at) IS NOT true, NULL, performed_at) AS performed_at
)
FROM placed AS procedure
LEFT JOIN (SELECT encounter_id, ended_at FROM encounters) USING (encounter_id)
{% else %}
SELECT
    procedure.* REPLACE (
        if(performed_at IS NULL OR {{ is_billed }}, greatest(performed_at, after_discharge), performed_at) AS performed_at
    )
FROM placed AS procedure
LEFT JOIN (
    {% include "coding/stay_records.sql" %}

) USING (encounter_id, patient_id)
{% endif %}
