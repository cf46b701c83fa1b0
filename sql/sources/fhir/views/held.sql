-- One row per encounter that took place, in its latest version.
SELECT id AS visit_id, read_time(period."end") AS ended_at, subject, reasonCode, reasonReference, diagnosis, contained
FROM visits
QUALIFY row_number() OVER (PARTITION BY id ORDER BY read_time(meta.lastUpdated) DESC) = 1
    AND coalesce(status, '') NOT IN ('planned', 'cancelled', 'entered-in-error')
