-- One row per episode whose label is now known: the first score that it had before its outcome.
-- A score made hours into a window can't foresee the events that came sooner, so the `expected` risk leaves out
-- their share. Post-discharge models do that themselves.
WITH labelled AS (
    SELECT *, hours_between(predicted_at, outcome_at) AS event_hours
    FROM {{ cohort }}
    WHERE label IS NOT NULL {% if window %}AND window_days = {{ window }}{% endif %}

),

event_times AS (
    SELECT event_hours, max(share) AS share_by_then
    FROM (SELECT event_hours, cume_dist() OVER (ORDER BY event_hours) AS share FROM labelled WHERE event_hours > 0)
    GROUP BY event_hours
),

first_scores AS (
    SELECT patient_id, label, risk, scored_at, hours_between(predicted_at, scored_at) AS waited_hours
    FROM (SELECT encounter_id, risk, scored_at, run_at FROM {{ history }} WHERE is_prospective)
    JOIN labelled USING (encounter_id)
    WHERE coalesce(scored_at < outcome_at, true)
    QUALIFY row_number() OVER (PARTITION BY encounter_id ORDER BY scored_at, run_at) = 1
)

SELECT
    patient_id,
    label,
    scored_at::DATE AS day,
    {{ 0 if window else "coalesce(share_by_then, 0)" }} AS share_past,
    risk,
    risk * (1 - share_past) / (1 - risk * share_past) AS expected
FROM first_scores
ASOF LEFT JOIN event_times ON event_times.event_hours <= coalesce(waited_hours, 0)
ORDER BY ALL
