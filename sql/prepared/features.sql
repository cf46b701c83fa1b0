-- One row per chosen row of a prepared table, or per wider one. Case and spacing don't split a category.
SELECT
    encounter_id,
    {% for header, name in features.items() %}
    {% set cell = "_text." ~ (header | identifier) %}
    {% if header not in numbers %}
    lower(regexp_replace(nfc_normalize({{ cell }}), '\s+', ' ', 'g')) AS {{ name | identifier }},
    {% elif header in categories %}
    regexp_replace(lower({{ cell }}), '\.0+$', '') AS {{ name | identifier }},
    {% else %}
    read_number({{ cell }}) AS {{ name | identifier }},
    {% endif %}
    {% endfor %}
FROM eligibility
WHERE {{ "is_wider" if is_wider else "failed_step IS NULL" }}
ORDER BY encounter_id
