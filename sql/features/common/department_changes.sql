-- One row per change in a site's emergency department, at the moment that it could first be seen.
-- Every visit stops counting after 24 hours. A record that was never closed can't be told from a long
-- visit at the time, so a limit on the unclosed ones alone would use the future.
WITH visits AS (
    SELECT
        coalesce(plain(site), '') AS department,
        epoch_us(started_at) AS arrived,
        epoch_us(if(triaged_at >= started_at, triaged_at, NULL)) AS triaged,
        epoch_us(if(roomed_at >= started_at, roomed_at, NULL)) AS roomed,
        epoch_us(if(seen_at >= started_at, seen_at, NULL)) AS seen,
        -- An end that equals the start is some time that day.
        epoch_us(least(if(ended_at = started_at, end_of_day(ended_at::DATE), ended_at), hours_after(started_at, 24))) AS visit_ends,
        -- A later step ends the wait for an earlier one that was not recorded.
        least(seen, visit_ends) AS provider_wait_ends,
        least(roomed, provider_wait_ends) AS bed_wait_ends,
        least(triaged, bed_wait_ends) AS triage_wait_ends
    FROM encounters
    WHERE kind = 'emergency' AND has_times AND NOT $is_shifted
)

SELECT department, arrived + 1 AS moment, 1::TINYINT AS arrivals FROM visits
UNION ALL BY NAME
SELECT department, visit_ends + 1 AS moment, 1::TINYINT AS departures FROM visits
UNION ALL BY NAME
SELECT
    department,
    triage_wait_ends + 1 AS moment,
    1::TINYINT AS past_triage,
    (triaged = triage_wait_ends)::TINYINT AS triaged
FROM visits
UNION ALL BY NAME
SELECT
    department,
    bed_wait_ends + 1 AS moment,
    1::TINYINT AS past_bed,
    (roomed = bed_wait_ends)::TINYINT AS roomed,
    if(roomed = bed_wait_ends, roomed - arrived, NULL) AS door_to_bed
FROM visits
UNION ALL BY NAME
SELECT
    department,
    provider_wait_ends + 1 AS moment,
    1::TINYINT AS past_provider,
    (seen = provider_wait_ends)::TINYINT AS seen,
    (seen = provider_wait_ends AND roomed <= seen)::TINYINT AS seen_in_bed,
    if(seen = provider_wait_ends AND roomed <= seen, seen - roomed, NULL) AS bed_to_provider
FROM visits
