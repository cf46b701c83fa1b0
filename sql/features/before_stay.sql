-- The year before the stay. Earlier stays and drug orders are in `earlier_use` and `medications`.
SELECT
    encounter_id,
    {% with period = "before" %}{% include "features/common/period_columns.sql" %}{% endwith %}
    count(*) FILTER (fact = 'appointment')::INTEGER AS before_appointments
FROM (FROM timeline WHERE period = 'before')
RIGHT JOIN index_episodes USING (encounter_id)
GROUP BY encounter_id
