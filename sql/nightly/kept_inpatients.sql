-- The rows of an earlier morning's list whose record is still open, by today's extract, and where the patient now is.
-- A record that has left the extract, as with a deleted patient, goes too. A merge gives a row its new patient.
SELECT kept.* REPLACE (stay.patient_id AS patient_id, stay.site AS site, stay.unit AS unit)
FROM kept
JOIN open_stays AS stay ON stay.record_id = kept.current_encounter_id
WHERE reason IS NULL
QUALIFY row_number() OVER (PARTITION BY stay.patient_id ORDER BY rank) = 1
