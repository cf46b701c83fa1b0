-- One row per stay with any of Charlson's conditions: whether the stay itself has it coded, and how many days
-- before the stay it last was. A diagnosis without an encounter counts from when it was recorded.
WITH matching_codes AS (
    SELECT DISTINCT used.system, code, condition
    FROM (SELECT DISTINCT system, code FROM diagnoses) AS used
    JOIN {{ codes("charlson_codes") }} AS listed ON listed.system = used.system AND starts_with(code, prefix)
),

coded AS (
    SELECT DISTINCT patient_id, episode_id, condition, if(episode_id IS NULL, recorded_at, NULL)::DATE AS day
    FROM diagnoses
    JOIN matching_codes USING (system, code)
    LEFT JOIN episode_members USING (encounter_id, patient_id)
),

mentions AS (
    SELECT encounter_id, condition, true AS is_own, NULL::BIGINT AS days_before
    FROM index_episodes
    JOIN coded ON episode_id = encounter_id
    UNION ALL
    SELECT encounter_id, condition, false, days_before FROM earlier_episodes JOIN coded USING (episode_id)
    UNION ALL
    SELECT encounter_id, condition, false, started_at::DATE - day
    FROM index_episodes
    JOIN (FROM coded WHERE day IS NOT NULL) USING (patient_id)
    WHERE day < started_at::DATE
),

latest AS (
    SELECT encounter_id, condition, bool_or(is_own) AS is_own, min(days_before) AS days_before
    FROM mentions
    GROUP BY encounter_id, condition
)

SELECT encounter_id, list({'name': condition, 'is_own': is_own, 'days_before': days_before}) AS comorbidities
FROM latest
GROUP BY encounter_id
