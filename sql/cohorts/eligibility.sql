-- One row per episode of the index kind, with the step of the first criterion in force that it fails.
{% from "checked/times.sql" import starts_with_visit %}
{% from "cohorts/common/same_day_return.sql" import is_same_day_return %}
{% macro meets(criterion) -%}
encounter_id IN (SELECT encounter_id FROM episode_conditions WHERE criterion = '{{ criterion }}')
{%- endmacro %}
WITH described AS (
    SELECT
        episodes.*,
        patients.death_at,
        NOT $has_condition
        OR {{ meets("condition") }}
        OR coalesce(
            len($complaints) > 0 AND regexp_matches(chief_complaint, array_to_string($complaints::VARCHAR[], '|'), 'i'),
            false
        ) AS has_condition,
        {{ meets("procedures") }} AS has_procedure,
        NOT {{ meets("without_diagnoses") }} AS lacks_excluded_diagnosis,
        NOT {{ meets("without_procedures") }} AS lacks_excluded_procedure
    FROM episodes
    JOIN patients USING (patient_id)
    WHERE kind = $kind
),

judged AS (
    SELECT
        *,
        row_number() OVER (
            PARTITION BY patient_id, has_condition, has_procedure ORDER BY started_at, ended_at, encounter_id
        ) = 1 AS is_first,
        ended_at IS NOT NULL AS is_closed,
        coalesce(started_at::DATE >= $from_date, true) AND coalesce(started_at::DATE <= $to_date, true) AS is_in_dates,
        plain(site) IN list_transform($sites::VARCHAR[], lambda name: plain(name)) AS is_at_site,
        encounter_id IN (
            SELECT encounter_id
            FROM encounters
            WHERE len($payers) > 0 AND plain(payer) IN list_transform($payers::VARCHAR[], lambda name: plain(name))
        ) AS has_payer,
        {% if "meets_where" in criteria %}
        encounter_id IN (FROM meeting_where) AS meets_where,
        {% endif %}
        ended_at::DATE - started_at::DATE >= $min_nights AS is_long_enough,
        coalesce(age >= $min_age, true) AND coalesce(age <= $max_age, true) AS is_of_age,
        NOT planned AS is_unplanned,
        list_contains($acuity::INTEGER[], acuity) AS has_acuity,
        CASE
            WHEN disposition = 'against_advice' THEN $keep_against_advice AND coalesce(death_at::DATE > ended_at::DATE, true)
            WHEN $leaving = 'went_home' THEN disposition IN ('home', 'home_health', 'facility')
            WHEN $leaving = 'went_home_or_admitted' THEN disposition IN ('home', 'home_health', 'facility', 'admitted')
            ELSE disposition IS DISTINCT FROM 'died'
                AND (disposition IS DISTINCT FROM 'transferred' OR NOT $merges_transfers)
                AND coalesce(death_at::DATE > ended_at::DATE, true)
        END AS left_as_required,
        NOT EXISTS (
            FROM encounters AS stay
            WHERE stay.patient_id = described.patient_id
                AND stay.kind IN ('inpatient', 'observation')
                AND {{ starts_with_visit("described", "stay", hours=0) }}
                AND NOT (stay.started_at = described.ended_at AND {{ is_same_day_return("described", "stay") }})
        ) AS began_no_stay
    FROM described
)

SELECT
    encounter_id,
    patient_id,
    death_at,
    CASE
        {% for criterion in criteria if criterion != "is_past_washout" %}
        WHEN {{ criterion }} IS NOT true THEN {{ loop.index }}
        {% endfor %}
    END AS failed_step
FROM judged
