-- How many ids a SELECT returns in different rows, with no time of update to choose between them.
SELECT count(*)
FROM (
    SELECT {{ key }}
    FROM mapped
    WHERE {{ key }} IS NOT NULL
    GROUP BY {{ key }}
    HAVING min(hash(mapped)) <> max(hash(mapped))
        {% if has_updates %}
        AND (count(updated_at) < count(*) OR min(updated_at) = max(updated_at))
        {% endif %}
)
