-- One row per row of a prepared table, with its ids, its label, and whether `where` leaves it out.
-- The study's own SQL sees number columns as numbers, and compares text without regard to case.
WITH typed AS (
    SELECT
        {% for header in headers %}
        {% set cell = header | identifier %}
        {{ "read_number(" ~ cell ~ ")" if header in numbers else cell ~ " COLLATE NOCASE" }} AS {{ cell }},
        {% endfor %}
        struct_pack({% for header in headers %}cells.{{ header | identifier }}, {% endfor %}) AS _text,
        _row_number
    FROM cells
),

evaluated AS (
    SELECT
        _text,
        _row_number,
        (
            {{ table.label }}
        )::VARCHAR AS _label,
        (
            {{ table.where or "true" }}
        ) IS true AS _is_kept,
        (
            {{ table.died or "false" }}
        ) IS true AS _died,
        md5(to_json([{% for header in features | sort %}_text.{{ header | identifier }}, {% endfor %}])) AS _content
    FROM typed
)

SELECT
    {{ "read_id(_text." ~ (id | identifier) ~ ")" if id else "_row_number::VARCHAR" }} AS encounter_id,
    {% if patient or id %}
    read_id(_text.{{ (patient or id) | identifier }}) AS patient_id,
    {% else %}
    -- Named by its content, a row stays on its side of the split in any order of rows.
    left(_content, 16) || '-' || row_number() OVER (PARTITION BY _content ORDER BY _label, _row_number) AS patient_id,
    {% endif %}
    {{ "_text." ~ (time | identifier) if time else "NULL::VARCHAR" }} AS time_text,
    _label AS label_text,
    _died AS died_in_hospital,
    if(_is_kept, NULL, 1) AS failed_step,
    _text
FROM evaluated
