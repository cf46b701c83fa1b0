-- One row per encounter of the index kind: its episode, and the criterion that excluded that, if any.
SELECT $study AS study, episode_members.encounter_id, episode_id, $criteria[failed_step + 1] AS failed_criterion
FROM episode_members
JOIN eligibility ON eligibility.encounter_id = episode_members.episode_id
