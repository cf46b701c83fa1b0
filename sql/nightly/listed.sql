-- A worklist with its times as people read them, in the project's zone.
SELECT * EXCLUDE (closes_at) REPLACE (
    strftime(discharged_at, '%Y-%m-%d %H:%M') AS discharged_at,
    strftime(scored_at, '%Y-%m-%d %H:%M') AS scored_at
)
FROM (
    {% include "nightly/any_list.sql" %}

)
ORDER BY rank
