-- One row per inpatient episode that CMS's Planned Readmission Algorithm calls planned: it has an always-planned
-- procedure or principal diagnosis, or a potentially planned procedure and a principal diagnosis that is not acute.
-- A stay without a principal diagnosis is unplanned. The tables and their sources are in sql/codes/cms.
WITH records AS (
    SELECT episode_id, encounter_id, patient_id, position, started_at, ended_at
    FROM episode_members
    WHERE kind = 'inpatient'
    -- What was done after a transfer doesn't say why the patient came.
    QUALIFY coalesce(position <= min(position) FILTER (recorded_disposition = 'transferred') OVER (PARTITION BY episode_id), true)
),

principal AS (
    SELECT episode_id, system, code
    FROM records
    JOIN principal_diagnoses USING (encounter_id)
    QUALIFY position = min(position) OVER (PARTITION BY episode_id)
),

diagnosed AS (
    SELECT
        episode_id,
        bool_or(system = 'icd9') AS is_icd9,
        bool_or(list = 'always') IS true AS is_always_planned,
        bool_or(list = 'acute') IS true AS is_acute
    FROM principal
    LEFT JOIN listed_diagnoses USING (system, code)
    GROUP BY episode_id
),

treated AS (
    SELECT episode_id, bool_or(list = 'always') AS is_always_planned
    FROM icd_procedures AS done
    JOIN listed_procedures USING (system, code)
    JOIN records USING (patient_id)
    JOIN diagnosed USING (episode_id)
    WHERE coalesce(
            done.encounter_id = records.encounter_id,
            performed_at::DATE BETWEEN started_at::DATE AND coalesce(ended_at, started_at)::DATE
        )
        -- Three or four digits without a system may be a local code, unless the stay is coded in ICD-9.
        AND (system = 'icd10' OR is_icd9 OR NOT is_inferred)
    GROUP BY episode_id
)

SELECT episode_id AS encounter_id
FROM diagnosed
LEFT JOIN treated USING (episode_id)
WHERE diagnosed.is_always_planned OR treated.is_always_planned OR (treated.episode_id IS NOT NULL AND NOT is_acute)
