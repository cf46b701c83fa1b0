-- One row per encounter of the index kind: its episode, and the criterion that excluded that, if any.
-- Where only the first return counts, it also names one that was planned, and so made the label 0.
SELECT
    $study AS study,
    episode_members.encounter_id,
    episode_id,
    $criteria[failed_step + 1] AS failed_criterion,
    {{ "labelled.planned_return_id" if first_return_only else "NULL::VARCHAR" }} AS planned_return_id
FROM episode_members
JOIN eligibility ON eligibility.encounter_id = episode_members.episode_id
{% if first_return_only %}
LEFT JOIN labelled ON labelled.encounter_id = episode_members.episode_id
{% endif %}
