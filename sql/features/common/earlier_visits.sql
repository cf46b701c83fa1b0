-- One row per index episode: its patient's visits and stays that had ended before it began, counted.
-- A visit in several records counts by its last, as far as that was known at the time of prediction.
-- Only the last few days' visits are judged one by one. Older ones come from running totals, so that a patient's
-- history is read once, however many episodes they have.
{% set kinds = ("emergency", "inpatient", "observation", "outpatient") %}
{% from "features/common/judged_visits.sql" import judged_days with context %}
WITH totals AS (
    SELECT
        patient_id,
        end_day,
        {% for kind in kinds %}
        sum(count(*) FILTER (kind = '{{ kind }}')) OVER so_far::BIGINT AS {{ kind }},
        {% endfor %}
        {% for kind in kinds[:2] %}
        max(max(end_day) FILTER (kind = '{{ kind }}')) OVER so_far AS last_{{ kind }},
        {% endfor %}
        sum(sum(length_hours) FILTER (kind = 'inpatient')) OVER so_far AS stay_hours
    FROM visits
    WHERE continued_at IS NULL
    GROUP BY patient_id, end_day
    WINDOW so_far AS (PARTITION BY patient_id ORDER BY end_day)
),

-- The totals up to the days that are judged, less those from before each period.
older AS (
    SELECT encounter_id, start_day, days, if(days = {{ judged_days }}, 1, -1) AS sign, totals.*
    FROM (SELECT *, started_at::DATE AS start_day FROM index_episodes, unnest([{{ judged_days }}, 30, 180, 365]) AS periods (days)) AS asked
    ASOF JOIN totals ON totals.patient_id = asked.patient_id AND end_day < start_day - days
)

{% macro within(days) %}days_before <= {{ days }} OR days IN ({{ judged_days }}, {{ days }}){% endmacro %}
{% macro count(kind, days) %}coalesce(sum({{ kind }} * sign) FILTER ({{ within(days) }}), 0)::BIGINT{% endmacro %}
SELECT
    encounter_id,
    count(*) FILTER (emergency = 1 AND hours_before <= 72) AS emergency_visits_72h,
    {% for days in (30, 180, 365) %}
    {{ count("emergency", days) }} AS emergency_visits_{{ days }}d,
    {% endfor %}
    {{ count("inpatient", 30) }} AS inpatient_stays_30d,
    {{ count("inpatient", 365) }} AS inpatient_stays_365d,
    {{ count("observation", 365) }} AS observation_stays_365d,
    {{ count("outpatient", 365) }} AS outpatient_visits_365d,
    min(days_since_emergency) FILTER (days_since_emergency <= 730) AS days_since_emergency_visit,
    min(days_since_inpatient) FILTER (days_since_inpatient <= 730) AS days_since_inpatient_stay,
    (sum(stay_hours * sign) FILTER ({{ within(365) }}) * 10000)::BIGINT / nullif(inpatient_stays_365d * 10000, 0)
        AS mean_earlier_stay_hours
FROM (
    SELECT *, start_day - last_emergency AS days_since_emergency, start_day - last_inpatient AS days_since_inpatient
    FROM older
    UNION ALL BY NAME
    SELECT
        encounter_id,
        days_before,
        hours_before,
        1 AS sign,
        {% for kind in kinds %}
        (kind = '{{ kind }}')::INTEGER AS {{ kind }},
        {% endfor %}
        {% for kind in kinds[:2] %}
        if(kind = '{{ kind }}', days_before, NULL) AS days_since_{{ kind }},
        {% endfor %}
        if(kind = 'inpatient', length_hours, NULL) AS stay_hours
    FROM judged_visits
)
RIGHT JOIN index_episodes USING (encounter_id)
GROUP BY encounter_id
