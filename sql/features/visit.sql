-- How the episode began and, unless the prediction is made at triage, how it ended.
WITH abbreviations AS (
    SELECT map(list(abbreviation), list(meaning)) AS meanings FROM {{ codes("abbreviations") }}
),

-- Case, spacing and common abbreviations must not split a complaint.
complaints AS (
    SELECT
        chief_complaint,
        plain(array_to_string(
            list_transform(
                regexp_split_to_array(lower(chief_complaint), '[^\pL\pN/]+'),
                lambda word: coalesce(meanings[word], word)
            ),
            ' '
        )) AS complaint
    FROM (SELECT DISTINCT chief_complaint FROM encounters SEMI JOIN index_episodes USING (encounter_id)), abbreviations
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
FROM index_episodes AS episode
JOIN encounters USING (encounter_id)
LEFT JOIN complaints USING (chief_complaint)
