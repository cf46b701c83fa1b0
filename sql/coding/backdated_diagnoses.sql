-- The diagnoses, as a morning's features may see them. Where times don't tell the final codes, any of a stay's may be
-- a billed one that was dated back. So it loses its time, and is known when its record ends.
SELECT
    diagnosis.* REPLACE (
        if($has_final_codes OR kind IS DISTINCT FROM 'inpatient' OR recorded_at > ended_at, recorded_at, NULL) AS recorded_at
    )
FROM {{ source }} AS diagnosis
LEFT JOIN (SELECT encounter_id, kind, ended_at FROM encounters) USING (encounter_id)
