-- The deletions on record that no later entry takes back. The entries' folders are numbered in order.
{% if files %}
SELECT survivor_id, patient_id, encounter_id
FROM {{ files }}
GROUP BY ALL
HAVING arg_max(is_deleted, filename)
{% else %}
SELECT NULL::VARCHAR AS survivor_id, NULL::VARCHAR AS patient_id, NULL::VARCHAR AS encounter_id LIMIT 0
{% endif %}
