-- An invented arrival at each department as the extract ends, in place of the features' own `arrivals`.
SELECT
    coalesce(plain(site), '') AS encounter_id,
    coalesce(plain(site), '') AS department,
    $scored_at::TIMESTAMPTZ AS started_at,
    bool_or(has_times) AS has_times,
    NULL::TIMESTAMPTZ AS triaged_at,
    NULL::TIMESTAMPTZ AS roomed_at,
    NULL::TIMESTAMPTZ AS seen_at
FROM encounters
WHERE kind = 'emergency'
GROUP BY 1, 2
