-- The episodes that start at most `$washout_days` calendar days after an index ended, whatever else they meet.
-- One that is washed out is no index, and so washes out nothing. Each index therefore depends on the one before.
WITH RECURSIVE numbered AS MATERIALIZED (
    SELECT
        encounter_id,
        episodes.patient_id,
        failed_step,
        started_at::DATE AS start_day,
        ended_at::DATE + $washout_days::INTEGER AS last_day,
        row_number() OVER (PARTITION BY episodes.patient_id ORDER BY started_at, ended_at, encounter_id) AS position
    FROM episodes
    JOIN eligibility USING (encounter_id)
),

-- Of those that meet the other criteria and start on one day, only the first can be an index.
eligible AS MATERIALIZED (
    FROM numbered WHERE failed_step IS NULL QUALIFY position = min(position) OVER (PARTITION BY patient_id, start_day)
),

successors AS MATERIALIZED (
    SELECT earlier.patient_id, earlier.position, later.position AS next_position
    FROM eligible AS earlier
    ASOF JOIN eligible AS later ON later.patient_id = earlier.patient_id AND earlier.last_day < later.start_day
),

indexes AS (
    SELECT patient_id, min(position) AS position FROM eligible GROUP BY patient_id
    UNION ALL
    SELECT patient_id, next_position FROM indexes JOIN successors USING (patient_id, position)
)

SELECT later.encounter_id
FROM numbered AS later
ASOF JOIN (FROM eligible SEMI JOIN indexes USING (patient_id, position)) AS earlier
    ON earlier.patient_id = later.patient_id AND later.position > earlier.position
WHERE later.start_day <= earlier.last_day
