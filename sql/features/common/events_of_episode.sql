{# The rows of an event table that were known at the time of prediction, over the year before it.
   `is_current` marks those of the index episode. #}
SELECT
    episode.encounter_id,
    event.* EXCLUDE (encounter_id, patient_id, known),
    coalesce(event.encounter_id = episode.first_record_id, false) OR known >= episode.started_at AS is_current
FROM (
    SELECT fact.encounter_id, fact.patient_id, {{ columns }}, known_at({{ own_time }}, closed_at) AS known
    FROM {{ table }} AS fact
    SEMI JOIN index_episodes USING (patient_id)
    LEFT JOIN closings
        ON closings.encounter_id = if_untimed({{ own_time }}, fact.encounter_id) AND closings.patient_id = fact.patient_id
) AS event
JOIN index_episodes AS episode ON event.patient_id = episode.patient_id AND event.known <= episode.predicted_at
WHERE hours_between(known, episode.started_at) <= 365 * 24
