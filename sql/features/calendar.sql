-- The weekday and month of arrival, as categories. Shifted dates have neither.
SELECT
    encounter_id,
    if($is_shifted, NULL, lower(dayname(started_at))) AS arrival_weekday,
    if($is_shifted, NULL, lower(monthname(started_at))) AS arrival_month
FROM index_episodes
