-- One row per stay with a known outcome, with its case mix, and with what its rates are split by.
-- Shifted dates have no common start, so their history counts as whole.
{% from "checked/times.sql" import is_admission_of %}
WITH through_emergency AS (
    SELECT stay.encounter_id
    FROM index_episodes AS stay
    JOIN (FROM episodes WHERE kind = 'emergency') AS visit USING (patient_id)
    WHERE {{ is_admission_of("visit", "stay") }}
)

SELECT
    encounter_id,
    cohort.patient_id,
    label,
    date_trunc('month', predicted_at::DATE)::DATE AS month,
    groups.site,
    unit,
    service,
    payer,
    condition,
    category::VARCHAR AS category,
    episodes.age,
    CASE
        WHEN planned THEN 'planned'
        WHEN encounter_id IN (FROM through_emergency) THEN 'emergency'
        ELSE 'direct'
    END AS admission,
    if($is_shifted, $longest_lookback, greatest(started_at::DATE - first_day, 0)) AS history_days,
    coalesce(days_since_stays, []) AS days_since_stays,
    coalesce(days_since_visits, []) AS days_since_visits,
    coalesce(comorbidities, []) AS comorbidities,
    -- By MD5, so that a patient's fold is the same in every extract.
    (('0x' || left(md5($seed || ':fold:' || cohort.patient_id), 8))::UBIGINT % $folds)::INTEGER AS fold
FROM {{ cohort }} AS cohort
JOIN episodes USING (encounter_id)
JOIN groups USING (encounter_id)
LEFT JOIN principal_conditions USING (encounter_id)
LEFT JOIN earlier_use USING (encounter_id)
LEFT JOIN comorbidities USING (encounter_id)
LEFT JOIN history_starts ON history_starts.site IS NOT DISTINCT FROM plain(groups.site)
WHERE label IS NOT NULL
    {% if window %}
    AND window_days = {{ window }}
    {% endif %}
ORDER BY encounter_id
