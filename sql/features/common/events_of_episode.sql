{# The rows of an event table that were known at the time of prediction, over the year before it.
   `is_current` marks those of the index episode. #}
SELECT
    episode.encounter_id,
    event.* EXCLUDE (encounter_id, patient_id, known),
    coalesce(event.encounter_id = episode.encounter_id, false) OR known >= episode.started_at AS is_current
FROM index_episodes AS episode
JOIN (
    SELECT encounter_id, patient_id, {{ columns }}, known_at({{ own_time }}, closed_at) AS known
    FROM {{ table }}
    SEMI JOIN index_episodes USING (patient_id)
    LEFT JOIN closings USING (encounter_id, patient_id)
) AS event ON event.patient_id = episode.patient_id AND event.known <= episode.predicted_at
WHERE hours_between(known, episode.started_at) <= 365 * 24
