-- One row per rejected row, with what can still be read of it.
{% set time = "started_at" if table.name == "encounters" else table.own_time %}
WITH cells AS (
    SELECT
        reason,
        "row",
        "row" ->> 'kind' AS kind,
        "row" ->> 'planned' AS planned,
        "row" ->> '{{ time }}' AS written_time,
        coalesce("row" ->> 'encounter_id', "row" ->> 'patient_id', "row") AS case_id
    FROM rejected_{{ table.name }}
)

SELECT
    case_id,
    reason = 'a time in the future' AS is_ahead,
    {% if table.name == "encounters" %}
    if(kind IN (SELECT value FROM {{ codes("value_sets") }} WHERE value_set = 'encounter_kind'), kind, '') AS kind,
    {% else %}
    '' AS kind,
    {% endif %}
    planned IS NOT DISTINCT FROM 'true' AS planned,
    try_cast(written_time AS TIMESTAMPTZ)::DATE AS day
FROM cells
