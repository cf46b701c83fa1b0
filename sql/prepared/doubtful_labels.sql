-- One row per column of the label in which chosen rows have a text that could mean either "no" or "not known".
-- A text that fewer than 11 patients have is never quoted, unless it is a word like None.
WITH chosen AS (
    {% for name in names %}
    SELECT
        {{ name | literal }} AS name, _text.{{ name | identifier }} AS text,
        count(*) AS rows, count(DISTINCT patient_id) AS patients
    FROM eligibility
    WHERE (failed_step IS NULL OR is_wider) AND read_flag(label_text) IS NOT NULL
    GROUP BY ALL
    {{ "UNION ALL" if not loop.last }}
    {% endfor %}
)

SELECT name, sum(chosen.rows)::BIGINT AS rows, min(text) FILTER (says_none OR patients >= 11) AS quoted
FROM chosen
JOIN label_values USING (name, text)
WHERE meaning = 'doubtful'
GROUP BY name
ORDER BY name
