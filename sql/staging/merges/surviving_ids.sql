-- A table's rows under the patient to whom they now belong: after merges, and then after moves of their encounter.
{% set merged_id = "coalesce(merges.survivor_id, parts.patient_id)" if merges else "parts.patient_id" %}
SELECT parts.*
{% if merges or moves %}
REPLACE (
    {% if table.name == "patients" %}
    coalesce(parts.death_at, merges.death_at) AS death_at,
    if(
        parts.death_at IS NULL,
        min(parts.earliest_death_at) FILTER (parts.death_at = merges.death_at) OVER (PARTITION BY survivor_id),
        parts.earliest_death_at
    ) AS earliest_death_at,
    if(
        bool_or(parts.deceased AND parts.patient_id <> survivor_id) OVER (PARTITION BY survivor_id), true, parts.deceased
    ) AS deceased,
    {% endif %}
    coalesce({{ "moves.patient_id, " if moves }}{{ merged_id }}) AS patient_id
)
{% endif %}
FROM {{ parts }} AS parts
{% if merges %}
LEFT JOIN {{ merges }} AS merges ON merges.patient_id = parts.patient_id
{% endif %}
{% if moves %}
LEFT JOIN {{ moves }} AS moves ON moves.encounter_id = parts.encounter_id AND moves.former_id = {{ merged_id }}
{% endif %}
