-- An extract ends with its latest unplanned arrival: booked visits and expected discharges may lie hours ahead.
-- Shifted dates have no common end.
SELECT
    count(DISTINCT patient_id) AS patients,
    count(*) - count(ended_at) AS open_encounters,
    if($is_shifted, NULL, strftime(
        coalesce(max(started_at) FILTER (kind IN ('emergency', 'inpatient', 'observation') AND NOT planned), max(started_at)),
        '%Y-%m-%dT%H:%M:%S%z'
    )) AS latest_at,
    if($is_shifted, NULL, coalesce(strftime($as_of::TIMESTAMPTZ, '%Y-%m-%dT%H:%M:%S%z'), latest_at)) AS ends_at
FROM encounters
