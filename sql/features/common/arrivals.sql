-- One row per index episode: where and when it began, and the steps of its first record.
SELECT
    encounter_id,
    coalesce(plain(site), '') AS department,
    episode.started_at,
    has_times,
    {% for step in ("triaged_at", "roomed_at", "seen_at") %}
    if(has_times AND {{ step }} BETWEEN episode.started_at AND predicted_at, {{ step }}, NULL) AS {{ step }},
    {% endfor %}
FROM first_records
JOIN index_episodes AS episode USING (encounter_id)
