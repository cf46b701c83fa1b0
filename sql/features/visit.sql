-- How the episode began and, unless the prediction is made at triage, how it ended.
WITH complaints AS (
    SELECT chief_complaint, plain_complaint(chief_complaint) AS complaint
    FROM (SELECT DISTINCT chief_complaint FROM encounters SEMI JOIN index_episodes USING (encounter_id))
)

SELECT
    encounter_id,
    hour(episode.started_at) AS arrival_hour,
    isodow(episode.started_at) >= 6 AS arrived_at_weekend,
    plain(arrival_mode) AS arrival_mode,
    plain(site) AS site,
    plain(payer) AS payer,
    planned AS is_planned,
    acuity,
    nullif(complaint, '') AS complaint,
    {% if not at_triage %}
    plain(provider_type) AS provider_type,
    hours_between(episode.started_at, episode.ended_at) AS length_of_stay_hours,
    episode.disposition,
    {% endif %}
FROM encounters
JOIN index_episodes AS episode USING (encounter_id)
LEFT JOIN complaints USING (chief_complaint)
