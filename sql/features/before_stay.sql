-- The year before the stay. Earlier stays and drug orders are in `earlier_use` and `medications`.
SELECT
    encounter_id,
    {% with period = "before" %}{% include "features/common/period_columns.sql" %}{% endwith %}
    count(*) FILTER (fact = 'appointment')::INTEGER AS before_appointments
FROM index_episodes
LEFT JOIN (FROM timeline WHERE period = 'before') USING (encounter_id)
GROUP BY encounter_id
