-- One row per patient, from a row per visit. Each column has its latest value that is not empty.
SELECT
    as_id(given.patient_id) AS patient_id,
    {% for name in names if name != "patient_id" %}
    {% set cell = "nullif(without_blanks(given." ~ name | identifier ~ "), 'NA')" %}
    {% if name == "birth_date" and has_ages %}
    -- The middle of the days that all the ages allow, so that each visit has the age that was recorded.
    (
        min(given.birth_date.last) - (greatest(min(given.birth_date.last) - max(given.birth_date.first), 0) // 2)::INTEGER
    )::VARCHAR
    {% else %}
    arg_max({{ cell }}, (_order IS NOT NULL, _order, {{ cell }}))
    {% endif %}
    AS {{ name | identifier }},
    {% endfor %}
FROM ({{ rows }}) AS given
GROUP BY 1
