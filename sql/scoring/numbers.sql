-- One row per cell of a number or a flag that a user gave: its value, or NaN if it is unreadable.
-- The cells are in one column, since a macro for each of 200 columns takes a second to plan.
{% from "scoring/blanks.sql" import unless_blank %}
WITH cleaned AS (
    SELECT is_flag, {{ unless_blank("cell") }} AS text FROM cells
)

SELECT
    CASE WHEN text IS NOT NULL
        THEN coalesce(if(is_flag, read_flag(text)::DOUBLE, read_number(text)), 'NaN'::DOUBLE)
    END AS number
FROM cleaned
