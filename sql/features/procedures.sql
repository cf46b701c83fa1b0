-- The procedures of the episode, and how many there were in the year before.
{% from "features/common/code_forms.sql" import procedure_code %}
{% from "features/common/events.sql" import current_rows, known_events, year_before %}
WITH performed AS (
    {{ known_events("procedures", "performed_at", "system, code, category") }}
),

per_episode AS (
    SELECT
        encounter_id,
        list_sort(list_distinct(list({{ procedure_code("system", "code") }}))) AS codes,
        list_sort(list_distinct(list(plain(category)))) AS categories,
        count(*) AS procedures
    FROM ({{ current_rows("performed") }})
    GROUP BY encounter_id
)

SELECT
    encounter_id,
    coalesce(codes, []) AS procedure_codes,
    coalesce(categories, []) AS procedure_categories,
    coalesce(procedures, 0) AS procedure_count,
    earlier::BIGINT AS earlier_procedure_count,
    imaging::BIGINT AS earlier_imaging_count
FROM ({{ year_before("performed", {"earlier": "true", "imaging": "lower(category) = 'imaging'"}) }})
LEFT JOIN per_episode USING (encounter_id)
