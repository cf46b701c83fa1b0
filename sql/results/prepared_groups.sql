-- One row per chosen row of a prepared table, with the columns that its results are split by, features or not.
SELECT
    encounter_id,
    {% for name, header in columns.items() %}
    {% set cell = "_text." ~ (header | identifier) %}
    min({{ cell }}) OVER (PARTITION BY lower({{ cell }})) AS {{ name }},
    {% endfor %}
FROM eligibility
WHERE failed_step IS NULL
