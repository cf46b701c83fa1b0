-- One row per index episode and window, labelled by its first unplanned return (or death, where that counts).
-- With `$outcome_first_return_only`, a planned return that comes first hides all later ones.
-- A label is known only when the whole window lies within follow-up, even if the event has already happened:
-- keeping early events and dropping early non-events would inflate the rate.
{% from "cohorts/common/same_day_return.sql" import is_same_day_return %}
WITH judged AS (
    SELECT
        encounter_id,
        patient_id,
        started_at,
        ended_at,
        is_start_a_date,
        is_end_a_date,
        if(kind = 'inpatient' AND $plans_by_codes, encounter_id IN (FROM planned_by_codes), planned) AS is_planned
    FROM episodes
    WHERE list_contains($outcome_kinds::VARCHAR[], kind)
),

-- Of returns that start together, an unplanned one is the first.
counted AS (
    SELECT *, {'is_planned': is_planned, 'id': encounter_id} AS return FROM judged WHERE $outcome_first_return_only OR NOT is_planned
),

later_returns AS (
    SELECT patient_id, started_at, min(return) AS return FROM counted GROUP BY patient_id, started_at
),

-- These have only a date, which reads as no later than the discharge.
same_day_returns AS (
    SELECT earlier.encounter_id, earlier.ended_at AS returned_at, min(later.return) AS return
    FROM (SELECT *, disposition AS recorded_disposition FROM index_episodes) AS earlier
    JOIN (FROM counted WHERE is_start_a_date) AS later
        ON later.patient_id = earlier.patient_id AND later.started_at::DATE = earlier.ended_at::DATE
    WHERE {{ is_same_day_return("earlier", "later") }}
    GROUP BY ALL
),

first_returns AS (
    SELECT
        index_episodes.*,
        coalesce(same_day.return, later.return) AS first_return,
        coalesce(same_day.returned_at, later.started_at) AS first_return_at
    FROM index_episodes
    ASOF LEFT JOIN later_returns AS later
        ON later.patient_id = index_episodes.patient_id AND later.started_at > index_episodes.ended_at
    LEFT JOIN same_day_returns AS same_day ON same_day.encounter_id = index_episodes.encounter_id
),

deaths AS (
    {% include "cohorts/deaths.sql" %}

),

first_events AS (
    SELECT
        *,
        if(first_return.is_planned, NULL, first_return_at) AS returned_at,
        -- A death that has only the date of leaving was not before it.
        least(returned_at, if(died_at IS NULL, NULL, greatest(died_at, ended_at))) AS event_at,
        if(event_at = returned_at, first_return.id, NULL) AS event_id
    FROM first_returns
    LEFT JOIN deaths USING (encounter_id)
),

windows AS (
    SELECT
        first_events.*,
        window_days,
        CASE
            WHEN window_days IS NOT NULL THEN end_of_day(ended_at::DATE + window_days)
            WHEN is_end_a_date THEN end_of_day(ended_at::DATE + ($outcome_hours::INTEGER // 24))
            ELSE hours_after(ended_at, $outcome_hours)
        END AS closes_at,
        coalesce(closes_at <= follow_up.ends_at, true) AS is_complete,
        coalesce(event_at <= closes_at, false) AS has_event
    FROM first_events, follow_up, unnest($outcome_days::INTEGER[]) AS days (window_days)
),

-- A rejected encounter that could have been a return in the window leaves a 0 unproved.
in_doubt AS (
    SELECT DISTINCT windows.encounter_id, windows.window_days
    FROM windows
    JOIN doubtful_encounters AS doubtful USING (patient_id)
    WHERE (doubtful.kind IS NULL OR list_contains($outcome_kinds::VARCHAR[], doubtful.kind))
        AND (doubtful.planned IS NOT true OR ($outcome_planned = 'codes' AND doubtful.kind = 'inpatient'))
        AND CASE
            WHEN doubtful.started_at IS NULL THEN coalesce(doubtful.ended_at > windows.ended_at, true)
            WHEN is_midnight(doubtful.started_at) AND doubtful.started_at::DATE = windows.ended_at::DATE
                AND windows.disposition IN ('home', 'home_health') THEN true
            -- Where it ends before it starts, either time may be the true start.
            ELSE (doubtful.started_at > windows.ended_at AND doubtful.started_at <= closes_at)
                OR (doubtful.ended_at < doubtful.started_at
                    AND doubtful.ended_at > windows.ended_at AND doubtful.ended_at <= closes_at)
        END
)

SELECT
    windows.encounter_id,
    patient_id,
    windows.window_days,
    predicted_at,
    closes_at,
    CASE
        WHEN NOT is_complete THEN NULL
        WHEN has_event THEN 1
        WHEN in_doubt.encounter_id IS NULL AND coalesce(closes_at <= alive_until, true) THEN 0
    END AS label,
    if(has_event, event_id, NULL) AS outcome_encounter_id,
    if(has_event, event_at, NULL) AS outcome_at,
    if(first_return.is_planned AND first_return_at <= closes_at, first_return.id, NULL) AS planned_return_id,
    if(planned_return_id IS NULL, NULL, first_return_at) AS planned_return_at
FROM windows
LEFT JOIN in_doubt
    ON in_doubt.encounter_id = windows.encounter_id AND in_doubt.window_days IS NOT DISTINCT FROM windows.window_days
