-- One row per patient whose latest episode has an open window and no event at `$scored_at`.
-- A row that starts over a day after that is a booking.
WITH latest AS (
    SELECT labelled.*, started_at, ended_at
    FROM labelled
    JOIN index_episodes USING (encounter_id)
    WHERE closes_at > $scored_at::TIMESTAMPTZ
        AND coalesce(window_days = $headline_window, true)
        AND started_at <= hours_after($scored_at::TIMESTAMPTZ, 24)
    QUALIFY row_number() OVER (PARTITION BY labelled.patient_id ORDER BY started_at DESC, ended_at DESC) = 1
),

-- After a transfer, the patient left from the episode's last record.
last_records AS (
    SELECT episode_id AS encounter_id, arg_max(episode_members.encounter_id, ending) AS discharge_encounter_id
    FROM episode_members
    SEMI JOIN latest ON latest.encounter_id = episode_id
    GROUP BY episode_id
)

SELECT
    latest.encounter_id,
    discharge_encounter_id,
    latest.patient_id,
    latest.window_days,
    latest.started_at,
    latest.ended_at AS discharged_at,
    closes_at,
    round(hours_between($scored_at::TIMESTAMPTZ, closes_at) / 24, 1) AS days_left,
    last_record.site,
    latest.encounter_id IN (SELECT encounter_id FROM uncoded) AS is_provisional,
    contact
FROM latest
JOIN last_records USING (encounter_id)
JOIN encounters AS last_record ON last_record.encounter_id = discharge_encounter_id
JOIN (
    {% include "nightly/contact_details.sql" %}

) AS details ON details.patient_id = latest.patient_id
-- A death that counts as the event still belongs among those left out.
WHERE outcome_encounter_id IS NULL AND planned_return_id IS NULL
