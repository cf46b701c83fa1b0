-- The ids of the deleted, with their encounters that only a study's earlier tables still have.
-- The export may have dropped those nights ago, and a table of features does not say whose they were.
FROM {{ deleted }}
{% for table in tables %}
UNION BY NAME
SELECT encounter_id
FROM {{ table }} AS earlier
SEMI JOIN {{ deleted }} AS deleted USING (patient_id)
ANTI JOIN ({{ encounters }}) USING (encounter_id)
{% endfor %}
{% if decisions %}
-- Nothing says whose an excluded encounter was once the export has dropped it, so each of those goes.
UNION BY NAME
SELECT encounter_id
FROM {{ decisions }}
ANTI JOIN ({{ encounters }}) USING (encounter_id)
WHERE failed_criterion IS NOT NULL
{% endif %}
