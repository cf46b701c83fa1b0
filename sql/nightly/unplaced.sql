-- How many recent episodes are in no list of this study only because their codes have not come yet.
SELECT count(*) AS episodes
FROM uncoded
JOIN eligibility USING (encounter_id)
WHERE failed_step <= $steps_on_codes AND uncoded.ended_at <= $scored_at::TIMESTAMPTZ AND eligibility.death_at IS NULL
