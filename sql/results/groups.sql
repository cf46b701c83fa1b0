-- One row per index episode, with what its results are split by. Case and spacing don't split a name.
SELECT
    encounter_id,
    sex,
    episode.age::VARCHAR AS age,
    {% for name in ("race", "payer", "site") %}
    min({{ name }}) OVER (PARTITION BY plain({{ name }})) AS {{ name }},
    {% endfor %}
FROM {{ index_episodes }} AS episode
JOIN encounters USING (encounter_id)
JOIN patients ON patients.patient_id = episode.patient_id
