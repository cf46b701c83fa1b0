-- One point per morning of `asked` that meets the study's criteria as far as they were known then.
-- The payer, the length, the procedures, the wash-out and a condition in SQL are not known yet, and are left aside.
{% macro meets(criterion) -%}
asked.encounter_id IN (SELECT encounter_id FROM known_conditions WHERE criterion = '{{ criterion }}')
{%- endmacro %}
WITH described AS (
    SELECT
        asked.*,
        first_record.* EXCLUDE (encounter_id, patient_id, started_at),
        date_sub('year', birth_date, asked.started_at::DATE) AS years,
        -- As in `episodes`.
        if(years > 120, 90, years)::INTEGER AS age,
        {{ meets("condition") }} AS has_wanted,
        {{ meets("without_diagnoses") }} AS has_excluded,
        CASE
            WHEN $has_condition THEN {{ meets("repeat") }}
            ELSE EXISTS (FROM stay_records AS earlier WHERE earlier.patient_id = asked.patient_id AND earlier.started_at < asked.started_at)
        END AS has_earlier_stay
    FROM asked
    JOIN (SELECT encounter_id, patient_id, started_at, site, planned, acuity, chief_complaint FROM encounters) AS first_record
        ON first_record.encounter_id = first_record_id
    JOIN patients ON patients.patient_id = asked.patient_id
)

SELECT
    encounter_id,
    first_record_id,
    patient_id,
    'inpatient' AS kind,
    age,
    started_at,
    NULL::TIMESTAMPTZ AS ended_at,
    NULL::VARCHAR AS disposition,
    known_by AS predicted_at,
    0 AS checkpoint_days,
    known_by
FROM described
WHERE (
        NOT $has_condition
        OR has_wanted
        OR (len($complaints) > 0 AND regexp_matches(chief_complaint, array_to_string($complaints::VARCHAR[], '|'), 'i'))
    )
    AND NOT has_excluded
    AND NOT ($first_only AND has_earlier_stay)
    AND coalesce(started_at::DATE >= $from_date, true) AND coalesce(started_at::DATE <= $to_date, true)
    AND (len($sites) = 0 OR plain(site) IN list_transform($sites::VARCHAR[], lambda name: plain(name)))
    AND coalesce(age >= $min_age, true) AND coalesce(age <= $max_age, true)
    AND NOT ($unplanned_only AND planned)
    AND (len($acuity) = 0 OR list_contains($acuity::INTEGER[], acuity))
