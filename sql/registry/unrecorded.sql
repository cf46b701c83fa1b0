-- The rows of a worklist that its model has not scored alike before, at the same end of the extract.
-- A prepared table has no end, and its rows are scored at the time of the run.
FROM {{ worklist }} AS listed
{% if history %}
ANTI JOIN ({{ history }}) AS recorded
    ON recorded.encounter_id = listed.encounter_id
    AND recorded.model_id = listed.model_id
    AND (recorded.scored_at = listed.scored_at OR NOT $is_dated)
    AND (
        abs(recorded.risk - listed.risk) < 1e-6
        OR (recorded.risk_at_discharge IS NULL AND abs(recorded.risk - listed.risk_at_discharge) < 1e-6)
    )
{% endif %}
