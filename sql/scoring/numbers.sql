-- One row per row that a user gave: its numbers and flags, with NaN for one that is unreadable.
-- The cells go through one list, since a macro for each of 200 columns takes a second to plan.
{% from "scoring/blanks.sql" import unless_blank %}
WITH cleaned AS (
    SELECT list_transform(
        [{% for factor in factors %}{{ factor.name | identifier }}, {% endfor %}],
        lambda cell: {{ unless_blank("cell") }}
    ) AS texts
    FROM cells
),

typed AS (
    SELECT list_transform(texts, lambda text, position: CASE
        WHEN text IS NOT NULL
            THEN coalesce(if($kinds[position] = 'flag', read_flag(text)::DOUBLE, read_number(text)), 'NaN'::DOUBLE)
    END) AS numbers
    FROM cleaned
)

SELECT
    {% for factor in factors %}
    numbers[{{ loop.index }}] AS {{ factor.name | identifier }},
    {% endfor %}
FROM typed
