-- The encounters of everyone on a list: two years of them, and 90 days of outpatient visits.
WITH shown AS (
    SELECT *
    FROM encounters
    SEMI JOIN on_lists USING (patient_id)
    WHERE started_at <= hours_after($extract_ends_at::TIMESTAMPTZ, if(kind = 'inpatient' AND NOT planned, 24, 0))
        AND coalesce(hours_between(ended_at, $extract_ends_at::TIMESTAMPTZ), 0) <= 24 * if(kind = 'outpatient', 90, 730)
),

principal AS (
    SELECT encounter_id, system, code
    FROM diagnoses
    SEMI JOIN shown USING (encounter_id, patient_id)
    QUALIFY row_number() OVER (PARTITION BY encounter_id ORDER BY rank NULLS LAST, recorded_at DESC NULLS FIRST, code) = 1
)

SELECT
    patient_id, encounter_id, kind,
    strftime(started_at, '%Y-%m-%d %H:%M') AS started_at,
    strftime(ended_at, '%Y-%m-%d %H:%M') AS ended_at,
    recorded_disposition AS disposition, site, unit, system, code, chief_complaint,
    date_sub('year', birth_date, $extract_ends_at::TIMESTAMPTZ::DATE) AS age
FROM shown
JOIN (SELECT patient_id, birth_date FROM patients) USING (patient_id)
LEFT JOIN principal USING (encounter_id)
ORDER BY patient_id, shown.started_at DESC, encounter_id
