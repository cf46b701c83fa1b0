-- One row per row of `asked` and criterion that the diagnoses known by its `known_by` met.
-- Until its principal diagnosis decides, a stay also has the `condition` if any diagnosis of the last two years is a
-- wanted one. It is a `repeat` if an earlier episode had the condition.
{% from "checked/times.sql" import ended_by %}
WITH timed AS (
    SELECT
        diagnosis.patient_id,
        matching_codes.* EXCLUDE (system, code),
        rank IS NOT DISTINCT FROM 1 AS is_principal,
        if(record.kind = $kind, record.started_at, NULL) AS record_started_at,
        known_at(recorded_at, {{ ended_by("record") }}) AS known
    FROM timed_diagnoses AS diagnosis
    LEFT JOIN matching_codes USING (system, code)
    LEFT JOIN encounters AS record ON record.encounter_id = diagnosis.encounter_id
    WHERE list IS NOT NULL OR ($principal_only AND rank = 1)
),

known_then AS (
    SELECT
        *,
        coalesce(record_started_at BETWEEN started_at AND known_by, false) AS is_own,
        criterion = 'condition' AND way = 0 AS is_wanted,
        is_principal OR NOT principal_only AS is_in_place
    FROM timed
    JOIN asked USING (patient_id)
    WHERE known <= known_by
),

own_codes AS (
    SELECT DISTINCT encounter_id, list, criterion, way, needed, is_barred FROM known_then WHERE is_own AND is_in_place
    UNION ALL
    -- The lists of procedures, where `asked` are whole episodes.
    SELECT encounter_id, list, criterion, way, needed, is_barred
    FROM episode_codes
    SEMI JOIN asked USING (encounter_id)
    ANTI JOIN matching_codes USING (list)
)

FROM (
    {% with found = "own_codes" %}{% include "cohorts/conditions.sql" %}{% endwith %}

)
UNION
SELECT encounter_id, 'condition'
FROM known_then
GROUP BY encounter_id
HAVING bool_or(is_wanted AND hours_between(known, known_by) <= 730 * 24) AND NOT bool_or($principal_only AND is_own AND is_principal)
UNION
SELECT encounter_id, 'repeat' FROM known_then WHERE is_wanted AND is_in_place AND record_started_at < started_at
