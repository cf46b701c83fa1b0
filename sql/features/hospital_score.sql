-- The HOSPITAL score at discharge (Donzé et al. 2013), from 0 to 13: low Hemoglobin, Oncology, low Sodium, a Procedure,
-- an urgent Index admission Type, Admissions in the year before, and Length of stay.
-- It is missing where the source can't tell one of them.
WITH tests AS NOT MATERIALIZED (
    FROM measurements WHERE measure IN ('hemoglobin', 'hematocrit', 'sodium') AND value IS NOT NULL
),

results AS (
    SELECT
        result.*,
        if(measured_at < own_started_at, -1, day_key(measured_at)) AS day_key,
        greatest(measured_at, known_at(coalesce(resulted_at, measured_at), closed_at)) AS known
    FROM tests AS result
    SEMI JOIN index_episodes USING (patient_id)
    LEFT JOIN own_starts ON first_record_id = result.encounter_id
    LEFT JOIN closings
        ON closings.encounter_id = if_untimed(coalesce(resulted_at, measured_at), result.encounter_id)
        AND closings.patient_id = result.patient_id
),

last_results AS (
    SELECT
        episode.encounter_id,
        {% for measure in ("hemoglobin", "hematocrit", "sodium") %}
        arg_max(value, in_order(measured_at, value)) FILTER (measure = '{{ measure }}') AS {{ measure }},
        {% endfor %}
    FROM results
    JOIN episode_days AS episode
        ON results.patient_id = episode.patient_id AND results.day_key = episode.day_key AND known <= predicted_at
    WHERE measured_at >= episode.started_at OR results.encounter_id = episode.encounter_id
    GROUP BY episode.encounter_id
),

-- Hemoglobin is about a third of the hematocrit. Where a stay has only the blood count or only sodium, the other
-- counts as normal, unless the source never has it.
labs AS (
    SELECT
        encounter_id,
        (coalesce(hemoglobin, hematocrit / 3) < 12) IS true AS has_low_hemoglobin,
        (sodium < 135) IS true AS has_low_sodium
    FROM last_results
    WHERE (SELECT count(DISTINCT measure = 'sodium') = 2 FROM tests)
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
    {% with table = "procedures", own_time = "performed_at", columns = "category" %}
    {% include "features/common/events_of_episode.sql" %}
    {% endwith %}

),

-- An ECG is rarely coded as a procedure, and nearly everyone has one.
treated AS (
    SELECT DISTINCT encounter_id FROM performed WHERE is_current AND lower(category) IS DISTINCT FROM 'ecg'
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
