-- How the episode began and, if it has ended by the prediction, how. The payer is the final one.
WITH complaints AS (
    SELECT chief_complaint, plain_complaint(chief_complaint) AS complaint
    FROM (SELECT DISTINCT chief_complaint FROM first_records)
)

SELECT
    encounter_id,
    hour(episode.started_at) AS arrival_hour,
    isodow(episode.started_at) >= 6 AS arrived_at_weekend,
    plain(arrival_mode) AS arrival_mode,
    plain(site) AS site,
    {% if role != "mornings" %}
    plain(payer) AS payer,
    {% endif %}
    planned AS is_planned,
    acuity,
    nullif(complaint, '') AS complaint,
    {% if role == "mornings" %}
    -- A morning's moment is the last of the day before.
    (make_timestamptz(epoch_us(predicted_at) + 1)::DATE - episode.started_at::DATE)::INTEGER AS stay_day,
    {% elif not at_triage %}
    plain(provider_type) AS provider_type,
    hours_between(episode.started_at, episode.ended_at) AS length_of_stay_hours,
    episode.disposition,
    {% endif %}
FROM first_records
JOIN index_episodes AS episode USING (encounter_id)
LEFT JOIN complaints USING (chief_complaint)
