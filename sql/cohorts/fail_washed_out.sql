-- The wash-out is the last criterion, since it counts from the episodes that meet all the others.
UPDATE eligibility
SET failed_step = len($criteria) - 1
WHERE failed_step IS NULL AND encounter_id IN (FROM washed_out)
