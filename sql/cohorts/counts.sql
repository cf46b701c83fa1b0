-- A cohort's size and events; for a study with several windows, in its headline window.
SELECT
    count(*) AS episodes,
    count(DISTINCT patient_id) AS patients,
    count(label) AS labelled,
    count(*) FILTER (label = 1) AS events,
    count(*) FILTER (label = 1 AND split = 'train') AS train_events,
    count(*) FILTER (label = 0 AND split = 'train') AS train_non_events,
    count(*) FILTER (label = 1 AND split = 'test') AS test_events,
    count(*) FILTER (label = 0 AND split = 'test') AS test_non_events
FROM cohort
{% if window %}
WHERE window_days = {{ window }}
{% endif %}
