-- The mornings that are learned from, with the label of the discharge that followed.
-- Each patient's are taken at a fixed interval from a random start. So every morning has the same chance, and all
-- would have the same inverse-probability weight.
SELECT mornings.*, label, outcome_encounter_id, outcome_at
FROM mornings
JOIN discharges ON discharges.encounter_id = mornings.episode_id
WHERE label IS NOT NULL
    AND known_by <= discharges.predicted_at
    AND (day - DATE '0001-01-01' + ('0x' || left(md5('mornings:' || $seed || ':' || mornings.patient_id), 8))::BIGINT) % $every = 0
