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
-- The cells go through one list, since a macro for each of 200 columns takes a second to plan.
WITH cleaned AS (
    SELECT list_transform(
        [{% for factor in factors %}{{ factor.name | identifier }}::VARCHAR, {% endfor %}],
        lambda cell: if(list_contains($missing::VARCHAR[], trim(cell)), NULL, without_blanks(cell))
    ) AS texts
    FROM given
),

typed AS (
    SELECT
        texts,
        list_transform(texts, lambda text, position: CASE $kinds[position]
            WHEN 'number' THEN read_number(text)
            WHEN 'flag' THEN read_flag(text)::DOUBLE
        END) AS numbers
    FROM cleaned
)

SELECT
    {% for factor in factors %}
    {% set text = "texts[" ~ loop.index ~ "]" %}
    {% if factor.kind == "category" %}
    {{ known(factor, loop.index, text) }}
    {% elif factor.kind == "list" %}
    list_transform(
        list_filter(list_transform(regexp_split_to_array(coalesce({{ text }}, ''), '[,;]'), lambda part: trim(part, ' []"''')), lambda item: item <> ''),
        lambda item: {{ known(factor, loop.index, "item") }}
    )
    {% else %}
    numbers[{{ loop.index }}]
    {% endif %}
    AS {{ factor.name | identifier }},
    {% endfor %}
    list_filter($names, lambda name, position:
        $kinds[position] IN ('number', 'flag') AND texts[position] IS NOT NULL AND (
            numbers[position] IS NULL
            OR numbers[position] < ($lows::DOUBLE[])[position]
            OR numbers[position] > ($highs::DOUBLE[])[position]
        )
    ) AS _bad
FROM typed
