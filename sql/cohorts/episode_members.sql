-- One row per encounter, with its episode. In order of start, an encounter joins the running episode of its
-- patient and kind when it continues the record that so far ends last.
{% from "cohorts/common/continues.sql" import continued_until, is_new_stay, is_stay %}
WITH records AS (
    SELECT
        encounter_id,
        patient_id,
        kind,
        started_at,
        ended_at,
        is_start_a_date,
        is_end_a_date,
        disposition,
        recorded_disposition,
        {{ continued_until("encounters") }} AS continued_until,
        -- A stay with one date and no times comes before a longer one from that day, and after one up to that day.
        coalesce({{ is_stay("encounters") }} AND is_start_a_date AND ended_at = started_at, false) AS is_one_date,
        if(is_one_date, end_of_day(ended_at::DATE), coalesce(ended_at, started_at)) AS reaches,
        row_number() OVER (PARTITION BY patient_id, kind ORDER BY started_at, NOT is_one_date, encounter_id) AS position
    FROM encounters
),

-- Of records that end together, an interim bill is not the last.
ranked AS (
    SELECT
        *,
        {
            'reaches': reaches,
            'is_final': recorded_disposition IS DISTINCT FROM 'still_a_patient',
            'position': position,
            'continued_until': continued_until,
            'started_at': started_at,
            'ended_at': ended_at,
            'is_end_a_date': is_end_a_date,
            'disposition': disposition,
            'recorded_disposition': recorded_disposition
        } AS ending
    FROM records
),

-- A running maximum, because comparing with the row before misses nested stays.
so_far AS (
    SELECT *, max(ending) OVER earlier AS running, max(ended_at) OVER earlier AS latest_end
    FROM ranked
    WINDOW earlier AS (PARTITION BY patient_id, kind ORDER BY position ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
),

marked AS (
    SELECT
        *,
        CASE
            WHEN started_at <= running.continued_until THEN {{ is_new_stay("running", "so_far") }}
            ELSE true
        END AS is_first
    FROM so_far
),

grouped AS (
    SELECT
        *,
        last_value(if(is_first, {'id': encounter_id, 'after': latest_end}, NULL) IGNORE NULLS) OVER (
            PARTITION BY patient_id, kind ORDER BY position
        ) AS episode
    FROM marked
)

SELECT
    encounter_id,
    episode.id AS episode_id,
    patient_id,
    kind,
    position,
    started_at,
    ended_at,
    is_start_a_date,
    is_end_a_date,
    recorded_disposition,
    continued_until,
    ending,
    -- A return that also ends on the day of the discharge before it closes a microsecond after that discharge,
    -- so that nothing of it is known at the earlier prediction.
    if(ended_at <= episode.after, make_timestamptz(epoch_us(episode.after) + 1), ended_at) AS closed_at
FROM grouped
