-- A stay is not the first with the condition if an earlier one had it by its final codes.
DELETE FROM episode_conditions WHERE encounter_id IN (SELECT encounter_id FROM known_conditions WHERE criterion = 'repeat')
