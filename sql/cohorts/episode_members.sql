-- One row per encounter, with its episode. An encounter joins the running episode of its patient and kind
-- when it starts by that episode's end, or is a stay that follows a transfer on the same or the next day.
WITH ordered AS (
    SELECT
        encounter_id,
        patient_id,
        kind,
        started_at,
        ended_at,
        disposition,
        -- A record that was never closed must not swallow later stays.
        coalesce(ended_at, started_at) AS reaches,
        row_number() OVER (PARTITION BY patient_id, kind ORDER BY started_at, encounter_id) AS position
    FROM encounters
),

-- A running maximum, because comparing with the row before misses nested stays.
so_far AS (
    SELECT
        *,
        max({'ends': reaches, 'position': position, 'disposition': disposition}) OVER (
            PARTITION BY patient_id, kind ORDER BY position ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
        ) AS running
    FROM ordered
),

marked AS (
    SELECT
        *,
        CASE
            WHEN started_at <= running.ends THEN false
            WHEN $merges_transfers AND kind = 'inpatient' AND running.disposition = 'transferred'
                THEN started_at::DATE > running.ends::DATE + 1
            ELSE true
        END AS is_first
    FROM so_far
)

SELECT
    encounter_id,
    last_value(if(is_first, encounter_id, NULL) IGNORE NULLS) OVER (
        PARTITION BY patient_id, kind ORDER BY position
    ) AS episode_id,
    patient_id,
    position,
    ended_at,
    disposition
FROM marked
