-- The drugs ordered in the episode, and how many orders there were in the year before.
{% from "features/common/drug_names.sql" import drug_name %}
{% from "features/common/events.sql" import current_rows, known_events, year_before %}
WITH orders AS (
    {{ known_events("medications", "ordered_at", "name") }}
),

per_name AS (
    SELECT encounter_id, name, count(*) AS orders FROM ({{ current_rows("orders") }}) GROUP BY encounter_id, name
),

drugs AS (
    SELECT name, {{ drug_name("name") }} AS drug
    FROM (SELECT DISTINCT name FROM per_name)
),

per_episode AS (
    SELECT encounter_id, list_sort(list_distinct(list(drug))) AS drugs, sum(orders) AS orders
    FROM per_name
    JOIN drugs USING (name)
    GROUP BY encounter_id
)

SELECT
    encounter_id,
    coalesce(drugs, []) AS medications,
    coalesce(orders, 0)::INTEGER AS medication_orders,
    earlier_medication_orders
FROM ({{ year_before("orders", {"earlier_medication_orders": "true"}) }})
LEFT JOIN per_episode USING (encounter_id)
