-- The drugs ordered in the episode, and how many orders there were in the year before.
{% from "features/common/drug_names.sql" import drug_name %}
WITH orders AS (
    {% with table = "medications", own_time = "ordered_at", columns = "name" %}
    {% include "features/common/events_of_episode.sql" %}
    {% endwith %}

),

per_name AS (
    SELECT encounter_id, name, count(*) FILTER (is_current) AS current, count(*) FILTER (NOT is_current) AS earlier
    FROM orders
    GROUP BY encounter_id, name
),

drugs AS (
    SELECT name, {{ drug_name("name") }} AS drug
    FROM (SELECT DISTINCT name FROM per_name)
)

SELECT
    encounter_id,
    list_sort(list_distinct(list(if(current > 0, drug, NULL)))) AS medications,
    coalesce(sum(current), 0)::INTEGER AS medication_orders,
    coalesce(sum(earlier), 0)::INTEGER AS earlier_medication_orders
FROM per_name
JOIN drugs USING (name)
RIGHT JOIN index_episodes USING (encounter_id)
GROUP BY encounter_id
