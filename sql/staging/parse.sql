-- One row per source row, typed. `_reason` says why it is rejected, and `_row` then keeps its text.
-- `_notes` lists optional values that were lost, and `_unmapped` a coded value that nothing explains.
{% set columns = table.read_columns %}
WITH cleaned AS (
    SELECT
        {% for column in columns %}
        {% set text = "without_blanks(" ~ (column.name | identifier) ~ ")" %}
        {# R writes NA for an empty value, but a required one may really be NA, as sodium is. #}
        {{ "nullif(" ~ text ~ ", 'NA')" if column.may_be_empty else text }} AS {{ column.name | identifier }},
        {% endfor %}
    FROM source
),

typed AS (
    SELECT
        {% for column in columns %}
        {% set name = column.name | identifier %}
        {% if column.value_set %}
        coalesce(${{ column.name }}_values[{{ name }}], ${{ column.name }}_values[plain({{ name }})]) AS {{ name }},
        {% else %}
        read_{{ column.type }}({{ name }}) AS {{ name }},
        {% endif %}
        {% endfor %}
        cleaned AS _text
    FROM cleaned
    WHERE coalesce({{ columns | map(attribute="name") | map("identifier") | join(", ") }}) IS NOT NULL
),

judged AS (
    SELECT
        {% for column in columns %}
        {% set name = column.name | identifier %}
        {% if column.unknown %}
        nullif(coalesce({{ name }}, if(_text.{{ name }} IS NOT NULL, '{{ column.unknown }}', NULL)), '') AS {{ name }},
        {% else %}
        {{ "nullif(" ~ name ~ ", '')" if column.value_set else name }} AS {{ name }},
        {% endif %}
        {% endfor %}
        _text,
        CASE
            {% for column in columns if column.is_required %}
            {% set name = column.name | identifier %}
            {% if not column.may_be_empty %}
            WHEN _text.{{ name }} IS NULL THEN 'missing {{ column.name }}'
            {% endif %}
            WHEN typed.{{ name }} IS NULL AND _text.{{ name }} IS NOT NULL THEN 'unreadable {{ column.name }}'
            {% endfor %}
        END AS _reason,
        concat_ws('|', NULL
            {% for column in columns if not column.is_required and column.type != "text" %}
            {% set name = column.name | identifier %}
            , if(typed.{{ name }} IS NULL AND _text.{{ name }} IS NOT NULL,
                '{{ "unknown" if column.value_set else "unreadable" }} {{ column.name }}', NULL)
            {% endfor %}
        ) AS _notes,
        coalesce(NULL::VARCHAR
            {% for column in columns if column.value_set %}
            , if(typed.{{ column.name }} IS NULL, '{{ column.name }} "' || left(_text.{{ column.name }}, 40) || '"', NULL)
            {% endfor %}
        ) AS _unmapped
    FROM typed
),

refined AS (
    {% if refinement %}
    {% include refinement %}

    {% else %}
    FROM judged
    {% endif %}
)

SELECT
    * EXCLUDE (_text),
    CASE WHEN _reason IS NOT NULL THEN to_json(_text)::VARCHAR END AS _row,
    $file AS _file
FROM refined
