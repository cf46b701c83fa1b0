-- The stay, as known at discharge. Its length and drug orders are in `visit` and `medications`.
{% from "features/common/events.sql" import current_rows %}
{% from "features/common/period_columns.sql" import period_columns %}
WITH during AS (
    {{ current_rows("timeline") }}
),

per_type AS (
    SELECT encounter_id, plain(name) AS type, count(*) AS documents
    FROM during
    WHERE fact = 'document' AND name IS NOT NULL
    GROUP BY ALL
),

-- Each hospital has its own types, so their counts are items of a list: consult>=1, consult>=2, consult>=4.
document_types AS (
    SELECT encounter_id, list_sort(list(type || '>=' || at_least)) AS items
    FROM per_type
    JOIN unnest([1, 2, 4, 8, 16]) AS steps (at_least) ON documents >= at_least
    GROUP BY encounter_id
),

counted AS (
    SELECT
        encounter_id,
        {{ period_columns("during") }}
        avg(value) FILTER (fact = 'score' AND name = 'braden_total') AS during_mean_braden,
        count(*) FILTER (fact = 'procedure' AND name = 'ecg')::INTEGER AS during_ecgs,
        count(*) FILTER (fact = 'procedure' AND name = 'respiratory_care')::INTEGER AS during_respiratory_care,
        count(*) FILTER (fact = 'document')::INTEGER AS during_documents
    FROM during
    RIGHT JOIN index_episodes USING (encounter_id)
    GROUP BY encounter_id
)

SELECT counted.*, coalesce(items, []) AS during_document_types
FROM counted
LEFT JOIN document_types USING (encounter_id)
