-- The procedures, with the billed ones known only from the end of their record or, before coding, after the discharge.
{% set is_billed = "ltrim(upper(replace(code, '.', '')), '0') IN (FROM billed_codes)" %}
{% if role == "mornings" %}
SELECT * REPLACE (if(encounter_id IS NOT NULL AND {{ is_billed }}, NULL, performed_at) AS performed_at)
FROM {{ source }}
{% else %}
SELECT
    procedure.* REPLACE (
        if(performed_at IS NULL OR {{ is_billed }}, greatest(performed_at, after_discharge), performed_at) AS performed_at
    )
FROM {{ source }} AS procedure
LEFT JOIN (
    {% include "coding/stay_records.sql" %}

) USING (encounter_id)
{% endif %}
