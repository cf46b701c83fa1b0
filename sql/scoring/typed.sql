-- Rows that a user gave, with each factor as the feature tables have it. `_bad` names a factor that is
-- unreadable or impossible. A category or an item may be given by its value or its words, in any case.
{% macro known(factor, position, text) %}
coalesce(
    $levels_{{ position }}[lower({{ text }})],
    $levels_{{ position }}[regexp_replace(lower({{ text }}), '\.0+$', '')],
    {% if is_prepared %}
    lower(regexp_replace({{ text }}, '\s+', ' ', 'g'))
    {% else %}
    {{ "plain_complaint" if factor.name == "complaint" else "plain" }}({{ text }})
    {% endif %}
)
{% endmacro %}
WITH cleaned AS (
    SELECT
        {% for factor in factors %}
        {% set cell = (factor.name | identifier) ~ "::VARCHAR" %}
        if(list_contains($missing::VARCHAR[], trim({{ cell }})), NULL, without_blanks({{ cell }})) AS text_{{ loop.index }},
        {% endfor %}
    FROM given
),

typed AS (
    SELECT
        *,
        {% for factor in factors %}
        {% set text = "text_" ~ loop.index %}
        {% if factor.kind == "number" %}
        read_number({{ text }})
        {% elif factor.kind == "flag" %}
        read_flag({{ text }})::DOUBLE
        {% elif factor.kind == "category" %}
        {{ known(factor, loop.index, text) }}
        {% else %}
        list_transform(
            list_filter(list_transform(regexp_split_to_array(coalesce({{ text }}, ''), '[,;]'), lambda part: trim(part, ' []"''')), lambda item: item <> ''),
            lambda item: {{ known(factor, loop.index, "item") }}
        )
        {% endif %}
        AS value_{{ loop.index }},
        {% endfor %}
    FROM cleaned
)

SELECT
    {% for factor in factors %}
    value_{{ loop.index }} AS {{ factor.name | identifier }},
    {% endfor %}
    list_filter([
        NULL::VARCHAR,
        {% for factor in factors %}
        {% if factor.kind in ("number", "flag") %}
        {% set value = "value_" ~ loop.index %}
        if(
            text_{{ loop.index }} IS NOT NULL AND ({{ value }} IS NULL
                {%- if factor.low is not none %} OR {{ value }} < {{ factor.low }}{% endif %}
                {%- if factor.high is not none %} OR {{ value }} > {{ factor.high }}{% endif %}),
            {{ factor.name | literal }},
            NULL
        ),
        {% endif %}
        {% endfor %}
    ], lambda name: name IS NOT NULL) AS _bad
FROM typed
