-- The state of the site's emergency department just before the patient arrived, and the patient's own waits.
-- Running totals take one sort, where a join of visits to visits would grow with the size of the department.
WITH asked AS (
    SELECT encounter_id, department, hours, epoch_us(hours_after(started_at, -hours)) AS moment
    FROM arrivals, (VALUES (0), (1), (4)) AS looking_back(hours)
    WHERE has_times AND NOT $is_shifted
),

{% set counts = (
    "arrivals", "departures", "past_triage", "past_bed", "past_provider",
    "triaged", "roomed", "seen", "seen_in_bed", "door_to_bed", "bed_to_provider",
) %}
{% set sums %}{% for name in counts %}sum({{ name }})::BIGINT AS {{ name }}, {% endfor %}{% endset %}
-- Of the changes up to each moment that is asked about, only the sum matters. Those before the first need no sort.
changes AS (
    SELECT department, min(moment) AS moment, {{ sums }}
    FROM department_changes
    WHERE moment <= (SELECT min(moment) FROM asked)
    GROUP BY department
    UNION ALL
    SELECT department, asked_at, {{ sums }}
    FROM (FROM department_changes WHERE moment > (SELECT min(moment) FROM asked))
    ASOF JOIN (SELECT DISTINCT department AS asked_in, moment AS asked_at FROM asked)
        ON asked_in = department AND asked_at >= moment
    GROUP BY department, asked_at
),

totals AS MATERIALIZED (
    SELECT
        encounter_id,
        hours,
        {% for name in counts %}
        coalesce(sum({{ name }}) OVER so_far, 0) AS {{ name }},
        {% endfor %}
    FROM (FROM changes UNION ALL BY NAME FROM asked)
    WINDOW so_far AS (PARTITION BY department ORDER BY moment, hours NULLS FIRST ROWS UNBOUNDED PRECEDING)
    QUALIFY hours IS NOT NULL
),

states AS (
    SELECT
        encounter_id,
        (now.arrivals - now.departures)::INTEGER AS patients_present,
        -- Until a site has recorded a step, nothing is known of who waits for it.
        if(now.triaged > 0, now.arrivals - now.past_triage, NULL)::INTEGER AS patients_waiting_for_triage,
        if(now.roomed > 0, now.arrivals - now.past_bed, NULL)::INTEGER AS patients_waiting_for_bed,
        if(now.seen > 0, now.arrivals - now.past_provider, NULL)::INTEGER AS patients_waiting_for_provider,
        (now.arrivals - hour_ago.arrivals)::INTEGER AS arrivals_last_hour,
        (now.arrivals - earlier.arrivals)::INTEGER AS arrivals_last_4_hours,
        (now.door_to_bed - earlier.door_to_bed) / nullif(now.roomed - earlier.roomed, 0) / 6e7
            AS recent_door_to_bed_minutes,
        (now.bed_to_provider - earlier.bed_to_provider) / nullif(now.seen_in_bed - earlier.seen_in_bed, 0) / 6e7
            AS recent_bed_to_provider_minutes
    FROM (FROM totals WHERE hours = 0) AS now
    JOIN (FROM totals WHERE hours = 1) AS hour_ago USING (encounter_id)
    JOIN (FROM totals WHERE hours = 4) AS earlier USING (encounter_id)
)

SELECT
    census_at_arrival.*,
    states.* EXCLUDE (encounter_id),
    {% if not at_triage %}
    60 * hours_between(started_at, triaged_at) AS door_to_triage_minutes,
    60 * hours_between(started_at, roomed_at) AS door_to_bed_minutes,
    if(seen_at >= roomed_at, 60 * hours_between(roomed_at, seen_at), NULL) AS bed_to_provider_minutes,
    {% endif %}
FROM arrivals
JOIN census_at_arrival USING (encounter_id)
LEFT JOIN states USING (encounter_id)
