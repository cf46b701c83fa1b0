-- One row per inpatient record, with the span in which it shows that the patient is in hospital.
-- A time that is only a date is known at the day's end. A record counts as never closed once a later stay begins, or an
-- emergency visit over a day later, or after `$longest_days`.
{% from "checked/times.sql" import ended_by %}
WITH arrivals AS (
    SELECT *, if(is_start_a_date, end_of_day(started_at::DATE), started_at) AS known_from
    FROM encounters
    WHERE kind IN ('inpatient', 'emergency')
),

firsts AS (
    SELECT patient_id, kind, started_at, min(known_from) AS known_from FROM arrivals GROUP BY ALL
),

stays AS (
    SELECT
        *,
        coalesce({{ ended_by("arrivals") }}, 'infinity') AS closed_at,
        max(closed_at) OVER (
            PARTITION BY patient_id ORDER BY started_at RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW EXCLUDE CURRENT ROW
        ) AS others_closed_at
    FROM arrivals
    WHERE kind = 'inpatient'
)

SELECT
    stay.encounter_id AS record_id,
    stay.patient_id,
    stay.site,
    stay.unit,
    stay.started_at,
    stay.known_from,
    -- An interim bill ends, and the patient stays.
    if(stay.recorded_disposition = 'still_a_patient', NULL, stay.ended_at) AS left_at,
    least(
        if(left_at IS NULL, NULL, stay.closed_at),
        next_stay.known_from,
        next_visit.known_from,
        hours_after(stay.started_at, 24 * $longest_days)
    ) AS until,
    stay.others_closed_at
FROM stays AS stay
ASOF LEFT JOIN (FROM firsts WHERE kind = 'inpatient') AS next_stay
    ON next_stay.patient_id = stay.patient_id AND next_stay.started_at > stay.started_at
ASOF LEFT JOIN (FROM firsts WHERE kind = 'emergency') AS next_visit
    ON next_visit.patient_id = stay.patient_id AND next_visit.started_at > hours_after(stay.started_at, 24)
