-- One row per version of an encounter that names a ward: the last one that the patient reached.
-- A location of no stated type counts as a ward, unless it is the hospital itself.
WITH visited AS (
    SELECT
        id,
        meta.lastUpdated AS version,
        serviceProvider.display AS hospital,
        unnest(location) AS stop,
        generate_subscripts(location, 1) AS position
    FROM visits
),

named AS (
    SELECT
        *,
        coalesce(stop.physicalType.coding[1].code, place_type) AS type,
        coalesce(place_name, stop.location.display, id_in(stop.location.reference)) AS name
    FROM visited
    LEFT JOIN places ON place_id = id_in(stop.location.reference)
    WHERE coalesce(stop.status, '') NOT IN ('planned', 'reserved')
)

SELECT
    id AS visit_id,
    version,
    arg_max(name, (type IS NOT NULL, coalesce(epoch(read_time(stop.period.start)), 0), position, name)) AS unit
FROM named
WHERE coalesce(type = 'wa', name IS DISTINCT FROM hospital)
GROUP BY id, version
