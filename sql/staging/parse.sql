-- One row per source row, typed. `_reason` says why it is rejected, and `_row` then keeps its text.
-- `_notes` lists optional values that were lost, and `_unmapped` a coded value that nothing explains.
-- `_doubts` names the columns whose value may be a time or number in another spelling, or a rounded id.
-- `clocks` says which columns proved to hold dates saved as midnight UTC, or times of day alone.
{% set found = table.read_columns | selectattr("name", "in", present) | list %}
{# An end that can't be read rejects its row, but a placeholder leaves the encounter open. #}
{% set open_ended = [] if clocks.get("ended_at") == "times_alone" else ["ended_at"] %}
WITH cleaned AS (
    SELECT
        NULL AS _nothing,
        {% for column in found %}
        without_blanks({{ column.name | identifier }}) AS {{ column.name | identifier }},
        {% endfor %}
    FROM source
    -- A row is empty if all its cells are. One that starts with a digit settles that at once.
    WHERE CASE
        {% for column in found[:2] %}
        WHEN source.{{ column.name | identifier }} BETWEEN '0' AND ':' THEN true
        {% endfor %}
        {% for column in found %}
        WHEN without_blanks(source.{{ column.name | identifier }}) IS NOT NULL THEN true
        {% endfor %}
        WHEN true THEN false
    END
),

translated AS (
    SELECT
        _nothing,
        {% for column in found %}
        {% set name = column.name | identifier %}
        {# R writes NA for an empty value, but a required one may really be NA, as sodium is. #}
        {% set text = "nullif(" ~ name ~ ", 'NA')" if column.may_be_empty else name %}
        {% if column.name in mapped and not column.value_set %}
        nullif(coalesce(meaning_of({{ name }}, ${{ column.name }}_values), {{ text }}), '') AS {{ name }},
        {% else %}
        {{ text }} AS {{ name }},
        {% endif %}
        {% endfor %}
    FROM cleaned
),

typed AS (
    SELECT
        {% for column in table.read_columns %}
        {% set name = column.name | identifier %}
        {% if column not in found %}
        NULL::{{ column.sql_type }} AS {{ name }},
        {% elif column.value_set == "disposition" %}
        read_disposition(translated.{{ name }}, $disposition_values, $stated_dispositions::MAP(VARCHAR, VARCHAR)) AS {{ name }},
        {% elif column.value_set %}
        meaning_of(translated.{{ name }}, ${{ column.name }}_values) AS {{ name }},
        {% elif column.type in ("time", "date") %}
        {% set reader = "read_utc_date" if clocks.get(column.name) == "utc_dates" else "read_" ~ column.type %}
        {% if column.type == "time" %}
        CASE WHEN NOT is_placeholder(translated.{{ name }}) THEN {{ reader }}(translated.{{ name }}) END AS {{ name }},
        {% else %}
        {{ reader }}(translated.{{ name }})::DATE AS {{ name }},
        {% endif %}
        {% else %}
        read_{{ column.type }}(translated.{{ name }}) AS {{ name }},
        {% endif %}
        {% if column in found %}
        translated.{{ name }} AS {{ ("_text_" ~ column.name) | identifier }},
        {% endif %}
        {% endfor %}
    FROM translated
),

{% macro text(column) %}{{ ("_text_" ~ column.name) | identifier }}{% endmacro %}
{% macro is_lost(column) %}typed.{{ column.name | identifier }} IS NULL AND {{ text(column) }} IS NOT NULL{% endmacro %}
{% macro why_lost(column) -%}
    {% if column.type == "time" -%}
    {% set stand_in = "a time of day without a date" if clocks.get(column.name) == "times_alone" else "a placeholder date" -%}
    if(is_placeholder({{ text(column) }}), '{{ stand_in }} in {{ column.name }}', 'unreadable {{ column.name }}')
    {%- else -%}
    '{{ "unknown" if column.value_set and not column.is_required else "unreadable" }} {{ column.name }}'
    {%- endif %}
{%- endmacro %}
whole_cells AS (
    SELECT
        {% for column in table.read_columns %}
        {% set name = column.name | identifier %}
        {% if column in found and column.unknown %}
        if({{ is_lost(column) }}, '{{ column.unknown }}', nullif({{ name }}, '')) AS {{ name }},
        {% else %}
        {{ "nullif(" ~ name ~ ", '')" if column.value_set else name }} AS {{ name }},
        {% endif %}
        {% endfor %}
        CASE
            WHEN false THEN ''
            {% if "patient_id" in present %}
            WHEN patient_id = '?identifier' THEN 'its patient is linked by identifier, which is not read; export references by id'
            {% endif %}
            {% for column in found if column.is_required %}
            {% if not column.may_be_empty %}
            WHEN {{ text(column) }} IS NULL THEN 'missing {{ column.name }}'
            {% endif %}
            WHEN {{ is_lost(column) }}
                {% if column.name in open_ended %}AND NOT is_placeholder({{ text(column) }}){% endif %}
                THEN {{ why_lost(column) }}
            {% endfor %}
        END AS _reason,
        concat_ws('|', NULL
            {% if "encounter_id" in present %}
            , if(encounter_id = '?identifier', 'its encounter is linked by identifier, which is not read', NULL)
            {% endif %}
            {% for column in found if (not column.is_required or column.name in open_ended) and column.type not in ("text", "id") %}
            , if({{ is_lost(column) }}, {{ why_lost(column) }}, NULL)
            {% endfor %}
        ) AS _notes,
        CASE
            WHEN false THEN ''
            {% for column in found if column.value_set %}
            WHEN {{ is_lost(column) }} THEN '{{ column.name }} "' || left({{ text(column) }}, 100) || '"'
            {% endfor %}
        END AS _unmapped,
        CASE
            WHEN false THEN ''
            {% for column in found if column.type == "id" %}
            WHEN is_rounded_id({{ text(column) }}) THEN '{{ column.name }}'
            {% endfor %}
            {% for column in found if column.type in ("time", "date") %}
            WHEN CASE WHEN {{ is_lost(column) }} THEN regexp_matches({{ text(column) }}, '\d\d')
                AND NOT is_iso_time({{ text(column) }}) AND NOT is_placeholder({{ text(column) }}) END THEN '{{ column.name }}'
            {% endfor %}
            {% for column in found if column.is_number %}
            WHEN CASE WHEN {{ is_lost(column) if column.type != "numeral" else "true" }}
                THEN is_respelled_number({{ text(column) }}) END THEN '{{ column.name }}'
            {% endfor %}
        END AS _doubts,
        {% for column in found if column.type == "date" %}
        read_time({{ text(column) }}) AS _{{ column.name }}_at,
        {% endfor %}
        {% if table.name == "encounters" %}
        {% include "staging/disposition_number.sql" %}
        AS _disposition_number,
        {% endif %}
        CASE WHEN _reason IS NOT NULL THEN json_object(
            {% for column in found %}{{ column.name | literal }}, {{ text(column) }}{{ ", " if not loop.last }}{% endfor %}

        )::VARCHAR END AS _row
    FROM typed
),

judged AS (
    {% if "code" in table.names %}
    {% include "staging/split_codes.sql" %}

    {% else %}
    FROM whole_cells
    {% endif %}
),

refined AS (
    {% if refinement %}
    {% include refinement %}

    {% else %}
    FROM judged
    {% endif %}
)

SELECT *, $file AS _file FROM refined
