-- One row per column of the label in which chosen rows have a text that could mean either "no" or "not known".
-- A text in under 11 rows is never quoted, unless it is a word like None.
WITH chosen AS (
    {% with view = "(SELECT unnest(_text) FROM eligibility WHERE failed_step IS NULL AND read_flag(label_text) IS NOT NULL)" %}
    {% include "staging/spellings/texts.sql" %}
    {% endwith %}

)

SELECT name, sum(chosen.rows)::BIGINT AS rows, min(text) FILTER (says_none OR chosen.rows >= 11) AS quoted
FROM chosen
JOIN label_values USING (name, text)
WHERE meaning = 'doubtful'
GROUP BY name
ORDER BY name
