-- A table's rejected rows, less those that staging could not tell were a deleted patient's: the export no longer
-- says that the patient is deleted; the row names only their encounter; or the line is malformed, and any of its
-- fields could be the patient.
WITH fields AS (
    SELECT "row", "row" ->> 'patient_id' AS field FROM {{ rejected }}
    UNION ALL
    SELECT "row", "row" ->> 'merged_into' FROM {{ rejected }}
    UNION ALL
    SELECT "row", unnest(regexp_split_to_array("row" ->> 'text', '[,;|\t\r\n"/:}]'))
    FROM {{ rejected }}
    WHERE reason = 'malformed line'
)

FROM {{ rejected }}
ANTI JOIN (FROM fields WHERE read_id(trim(field)) IN (SELECT patient_id FROM deleted)) USING ("row")
WHERE NOT coalesce(read_id(trim("row" ->> 'encounter_id')) IN (SELECT encounter_id FROM deleted), false)
