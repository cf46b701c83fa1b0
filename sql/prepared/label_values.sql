-- One row per column that the label reads and distinct text in it, with what that text says.
WITH texts AS (
    {% with view = "cells" %}{% include "staging/spellings/texts.sql" %}{% endwith %}

),

judged AS (
    SELECT
        name,
        text,
        rows,
        list_contains($missing::VARCHAR[], text) AS is_listed,
        list_contains($label_literals::VARCHAR[], lower(text)) AS is_named,
        regexp_full_match(plain(text), 'unk(nown?)?|missing|undetermined|indeterminate|unsure|uncertain|unclear|pending|tbd'
            || '|unspecified|unavailable|unrecorded|censored|no_(data|info|information)|do(_no|n_)?t_know'
            || '|not_(known|recorded|available|documented|reported|stated|specified|determined)|lost_to_follow_?up|ltfu')
            OR regexp_full_match(text, '\?+|#[A-Z].*') AS says_unknown,
        -- What programs write for an empty cell.
        regexp_full_match(text, '(?i)nan|nat|na|<na>|\.|undefined|[(<\[](null|blank|empty)[)>\]]') AS says_empty,
        -- These may be an empty cell too, or may mean that nothing happened.
        regexp_full_match(text, '(?i)none|nil|[-–—]+') AS says_none,
        read_flag(text) AS flag,
        read_number(text) IS NOT NULL AS is_number
    FROM texts
),

columns AS (
    SELECT
        name,
        count(DISTINCT flag) = 2 AND NOT bool_or(is_number AND flag IS NULL) AS has_yes_and_no,
        bool_and(is_number) AS has_numbers
    FROM judged
    WHERE NOT (is_listed OR says_unknown OR says_empty OR says_none)
    GROUP BY name
)

SELECT
    name,
    text,
    rows,
    says_none,
    has_yes_and_no,
    CASE
        WHEN is_listed THEN if($handles_null, 'empty', 'unknown')
        WHEN is_named THEN 'value'
        WHEN says_unknown OR has_yes_and_no AND (says_empty OR says_none) THEN 'unknown'
        WHEN says_empty OR says_none AND has_numbers THEN 'empty'
        WHEN says_none OR has_yes_and_no AND flag IS NULL THEN 'doubtful'
        ELSE 'value'
    END AS meaning
FROM judged
LEFT JOIN columns USING (name)
