-- The procedures of the episode, and how many there were in the year before.
{% from "features/common/code_forms.sql" import procedure_code %}
WITH performed AS (
    {% with table = "procedures", own_time = "performed_at", columns = "system, code, category" %}
    {% include "features/common/events_of_episode.sql" %}
    {% endwith %}

)

SELECT
    encounter_id,
    list_sort(list_distinct(list(
        if(is_current, {{ procedure_code("system", "code") }}, NULL)
    ))) AS procedure_codes,
    list_sort(list_distinct(list(if(is_current, plain(category), NULL)))) AS procedure_categories,
    count(*) FILTER (is_current) AS procedure_count,
    count(*) FILTER (NOT is_current) AS earlier_procedure_count,
    count(*) FILTER (NOT is_current AND lower(category) = 'imaging') AS earlier_imaging_count
FROM performed
RIGHT JOIN index_episodes USING (encounter_id)
GROUP BY encounter_id
