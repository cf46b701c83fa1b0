-- The extract's size and its one end, from which the worklist and follow-up start. Shifted dates have no common end.
SELECT
    count(DISTINCT patient_id) AS patients,
    count(*) - count(ended_at) AS open_encounters,
    $latest_at::VARCHAR AS latest_at,
    if($is_shifted, NULL, coalesce(strftime($as_of::TIMESTAMPTZ, '%Y-%m-%dT%H:%M:%S%z'), $latest_at::VARCHAR)) AS ends_at
FROM encounters
