-- Those in hospital on a morning, highest risk first.
SELECT
    $study AS study,
    first_record_id AS encounter_id,
    asked.patient_id,
    (day - started_at::DATE)::INTEGER AS stay_day,
    site,
    unit,
    risk,
    row_number() OVER (ORDER BY risk DESC, first_record_id)::INTEGER AS rank,
    array_to_string(reasons, '; ') AS reasons,
    day AS morning,
    started_at AS admitted_at,
    record_id AS current_encounter_id,
    contact,
    model_id,
    -- A release fills these in.
    NULL::BOOLEAN AS is_stale,
    NULL::VARCHAR AS cautions
FROM asked
JOIN scored USING (encounter_id)
JOIN (
    {% include "nightly/contact_details.sql" %}

) AS details ON details.patient_id = asked.patient_id
ORDER BY rank
