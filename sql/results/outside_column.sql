-- One row per episode with an outside score: its first record's, or that of the last to end that has one.
SELECT episode_id AS encounter_id, arg_max(score, (ending, position)) AS score, false AS is_earlier
FROM (SELECT encounter_id, read_fact({{ column | identifier }}) AS score FROM encounters)
JOIN episode_members USING (encounter_id)
WHERE score IS NOT NULL {{ "AND encounter_id = episode_id" if known == "start" }}
GROUP BY episode_id
