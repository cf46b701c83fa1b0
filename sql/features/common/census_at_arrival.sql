-- One row per index episode: each census column's latest count at its site, if that is at most a day old.
-- A count without a site stands for every site. Counts that have only dates are known at the end of the day.
WITH counts AS (
    SELECT
        coalesce(plain(site), '') AS department,
        if((SELECT bool_and(is_midnight(counted_at)) FROM census), end_of_day(counted_at::DATE), counted_at) AS known,
        {% for name in census_columns %}
        max({{ name | identifier }}) AS count_{{ loop.index }},
        {% endfor %}
    FROM census
    WHERE NOT $is_shifted
    GROUP BY 1, 2
),

-- Beds and staff may be counted at different times.
latest AS (
    SELECT
        department,
        known,
        {% for name in census_columns %}
        last_value(
            if(count_{{ loop.index }} IS NULL, NULL, {'at': known, 'value': count_{{ loop.index }}}) IGNORE NULLS
        ) OVER (PARTITION BY department ORDER BY known) AS count_{{ loop.index }},
        {% endfor %}
    FROM counts
)

SELECT
    encounter_id,
    {% for name in census_columns %}
    CASE
        WHEN hours_between(own.count_{{ loop.index }}.at, started_at) <= 24 THEN own.count_{{ loop.index }}.value
        WHEN hours_between(shared.count_{{ loop.index }}.at, started_at) <= 24 THEN shared.count_{{ loop.index }}.value
    END AS {{ ("census_" ~ name) | identifier }},
    {% endfor %}
FROM arrivals
ASOF LEFT JOIN latest AS own ON own.department = arrivals.department AND own.known <= started_at
ASOF LEFT JOIN (FROM latest WHERE department = '') AS shared ON shared.known <= started_at
