-- The HOSPITAL score at discharge (Donzé et al. 2013), from 0 to 13: low Hemoglobin, Oncology, low Sodium, a Procedure,
-- an urgent Index admission Type, Admissions in the year before, and Length of stay.
-- It is missing where the source can't tell one of them.
{% from "features/common/events.sql" import current_rows, known_events, known_results, rows_of_episode %}
WITH tests AS NOT MATERIALIZED (
    FROM measurements WHERE measure IN ('hemoglobin', 'hematocrit', 'sodium') AND value IS NOT NULL
),

results AS (
    {{ known_results("tests") }}
),

last_results AS (
    SELECT
        encounter_id,
        {% for measure in ("hemoglobin", "hematocrit", "sodium") %}
        arg_max(value, in_order(measured_at, value)) FILTER (measure = '{{ measure }}') AS {{ measure }},
        {% endfor %}
    FROM ({{ rows_of_episode("results", "measured_at") }})
    GROUP BY encounter_id
),

-- Hemoglobin is about a third of the hematocrit. Where a stay has only the blood count or only sodium, the other
-- counts as normal, unless the source never has it.
labs AS (
    SELECT
        encounter_id,
        (coalesce(hemoglobin, hematocrit / 3) < 12) IS true AS has_low_hemoglobin,
        (sodium < 135) IS true AS has_low_sodium
    FROM last_results
    WHERE $has_sodium_and_blood_count
),

services AS (
    SELECT episode.encounter_id, arg_max(service, (reaches, position)) AS service
    FROM (SELECT encounter_id, service FROM encounters WHERE service IS NOT NULL)
    JOIN closings USING (encounter_id)
    JOIN index_episodes AS episode ON episode.encounter_id = episode_id AND closed_at <= predicted_at
    GROUP BY episode.encounter_id
),

cancer_codes AS (
    SELECT DISTINCT code
    FROM (SELECT DISTINCT code FROM known_diagnoses)
    JOIN {{ codes("charlson_codes") }} ON code BETWEEN system || ':' || prefix AND system || ':' || prefix || '~'
    WHERE condition IN ('cancer', 'cancer_metastatic')
),

cancers AS (
    SELECT DISTINCT encounter_id FROM known_diagnoses SEMI JOIN cancer_codes USING (code) WHERE is_recent
),

performed AS (
    {{ known_events("procedures", "performed_at", "category") }}
),

-- An ECG is rarely coded as a procedure, and nearly everyone has one.
treated AS (
    SELECT DISTINCT encounter_id FROM ({{ current_rows("performed") }}) WHERE lower(category) IS DISTINCT FROM 'ecg'
)

SELECT
    encounter_id,
    (
        has_low_hemoglobin::INTEGER
        + CASE
            -- Many hospitals have no oncology service, or name it by a code, so a diagnosis counts too.
            WHEN regexp_matches(plain(service), '(^|_|ha?em|gyn|rad|med|surg)onc|^omed$|cancer') THEN 2
            WHEN cancers.encounter_id IS NOT NULL THEN 2
            WHEN service IS NOT NULL OR without_charlson.encounter_id IS NULL THEN 0
        END
        + has_low_sodium::INTEGER
        + CASE WHEN treated.encounter_id IS NOT NULL THEN 1 WHEN EXISTS (FROM procedures) THEN 0 END
        + if(planned, 0, 1)
        + CASE WHEN inpatient_stays_365d > 5 THEN 5 WHEN inpatient_stays_365d >= 2 THEN 2 ELSE 0 END
        + if(episode.ended_at::DATE - episode.started_at::DATE >= 5, 2, 0)
    )::INTEGER AS hospital_score
FROM (SELECT encounter_id, planned FROM encounters)
JOIN index_episodes AS episode USING (encounter_id)
LEFT JOIN labs USING (encounter_id)
LEFT JOIN services USING (encounter_id)
LEFT JOIN cancers USING (encounter_id)
LEFT JOIN without_charlson USING (encounter_id)
LEFT JOIN treated USING (encounter_id)
JOIN earlier_visits USING (encounter_id)
