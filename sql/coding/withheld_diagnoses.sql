-- The diagnoses, with each stay's final codes known no sooner than just after its discharge.
-- Where times don't tell the final codes, all of the stay's diagnoses count as such.
{% from "coding/is_final.sql" import is_final %}
SELECT
    diagnosis.* REPLACE (
        CASE
            WHEN after_discharge IS NULL OR recorded_at > after_discharge THEN recorded_at
            WHEN NOT $has_final_codes OR {{ is_final("diagnosis", "record") }} THEN after_discharge
            ELSE recorded_at
        END AS recorded_at
    )
FROM {{ source }} AS diagnosis
LEFT JOIN (
    {% include "coding/stay_records.sql" %}

) AS record USING (encounter_id, patient_id)
