-- One row per index episode, with what its results are split by. Case and spacing don't split a name.
WITH last_records AS (
    {% include "results/last_records.sql" %}

)

SELECT
    encounter_id,
    sex,
    episode.age::VARCHAR AS age,
    {% for name in ("race", "payer", "site", "unit", "service") %}
    min({{ name }}) OVER (PARTITION BY plain({{ name }})) AS {{ name }},
    {% endfor %}
FROM {{ index_episodes }} AS episode
JOIN last_records USING (encounter_id)
JOIN patients ON patients.patient_id = episode.patient_id
