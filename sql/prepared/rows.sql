-- One row per row of a prepared table, with its ids, its label, whether `where` leaves it out, and
-- whether `wider` takes it in all the same.
-- The study's own SQL sees number columns as numbers, and compares text without regard to case.
WITH typed AS (
    SELECT
        {% for header in headers %}
        {% set cell = header | identifier %}
        {{ "read_number(" ~ cell ~ ")" if header in numbers else cell ~ " COLLATE NOCASE" }} AS {{ cell }},
        {% endfor %}
        struct_pack({% for header in headers %}cells.{{ header | identifier }}, {% endfor %}) AS _text,
        {{ "_unknown" if in_label else "[false]" }} AS _unknown,
        _row_number
    FROM cells
),

-- A CASE takes its ELSE for an unknown cell. So each is tried with its column's lowest and highest values,
-- and a row whose label then changes has none.
tried AS (
    SELECT typed.*
    {% if in_label %}
    REPLACE (
        {% for header in in_label %}
        coalesce(typed.{{ header | identifier }}, other_{{ loop.index }}._value)
            {{- "" if header in numbers else " COLLATE NOCASE" }} AS {{ header | identifier }},
        {% endfor %}
    )
    {% endif %}
    FROM (FROM typed WHERE list_bool_or(_unknown)) AS typed
    {% for header in in_label %}
    LEFT JOIN (
        FROM (SELECT DISTINCT {{ header | identifier }} AS _value FROM typed WHERE _value IS NOT NULL)
        QUALIFY least(row_number() OVER (ORDER BY _value), row_number() OVER (ORDER BY _value DESC)) <= {{ 25 if in_label | length < 3 else 2 }}
    ) AS other_{{ loop.index }} ON typed._unknown[{{ loop.index }}]
    {% endfor %}
),

other_labels AS (
    SELECT _row_number, list(DISTINCT _label) AS _other_labels
    FROM (
        SELECT _row_number, (
            {{ table.label }}
        )::VARCHAR AS _label
        FROM tried
    )
    GROUP BY _row_number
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
            {{ table.wider or "false" }}
        ) IS true AS _may_be_learned_from,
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
    if(len(list_filter(_other_labels, lambda other: other <> _label)) > 0, NULL, _label) AS label_text,
    _died AS died_in_hospital,
    if(_is_kept, NULL, 1) AS failed_step,
    _may_be_learned_from AND NOT _is_kept AS is_wider,
    _text
FROM evaluated
LEFT JOIN other_labels USING (_row_number)
