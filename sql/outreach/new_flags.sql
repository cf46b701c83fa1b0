-- One row per person whom any study flags, for the episode of the study that leads their row, unless it has one.
{% from "outreach/same_discharge.sql" import is_same_discharge %}
WITH leading_rows AS (
    FROM listed
    QUALIFY row_number() OVER (PARTITION BY patient_id ORDER BY list_position($leading_order, study)) = 1
        AND bool_or(is_flagged) OVER (PARTITION BY patient_id)
)

SELECT
    study, encounter_id, patient_id, window_days,
    strftime(utc_clock(discharged_at), '%Y-%m-%dT%H:%M:%S.%f+00:00') AS discharged_at,
    strftime(utc_clock(closes_at), '%Y-%m-%dT%H:%M:%S.%f+00:00') AS closes_at,
    strftime(utc_clock(scored_at), '%Y-%m-%dT%H:%M:%S.%f+00:00') AS flagged_at,
    risk,
    patient_id IN (SELECT patient_id FROM flags WHERE arm IS NOT NULL) AS is_assigned
FROM leading_rows
ANTI JOIN flags ON {{ is_same_discharge("flags", "leading_rows", "discharged_at") }}
-- With neither an id nor a time, nothing tells one of a patient's rows from the next.
WHERE NOT (encounter_id IS NULL AND discharged_at IS NULL AND patient_id IN (SELECT patient_id FROM flags))
ORDER BY ALL
