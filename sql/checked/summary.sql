SELECT
    count(DISTINCT patient_id) AS patients,
    count(*) - count(ended_at) AS open_encounters,
    -- Shifted dates have no common end.
    if($is_shifted, NULL, strftime(greatest(max(started_at), max(ended_at)), '%Y-%m-%dT%H:%M:%S%z')) AS latest_at,
    if($is_shifted, NULL, coalesce(strftime($as_of::TIMESTAMPTZ, '%Y-%m-%dT%H:%M:%S%z'), latest_at)) AS ends_at
FROM encounters
