-- The ids of the person who has or had `$patient_id`, their present one first. None, for one who is unknown or deleted.
WITH aliases AS (
    {{ "FROM " ~ aliases if aliases else "SELECT NULL::VARCHAR AS former_id, NULL::VARCHAR AS patient_id LIMIT 0" }}
),

person AS (
    SELECT DISTINCT patient_id
    FROM (
        {% for schema, name in tables %}
        {{ "UNION ALL" if not loop.first }} SELECT patient_id FROM {{ schema }}.{{ name | identifier }}
        {% endfor %}
    )
    WHERE patient_id = coalesce((SELECT min(patient_id) FROM aliases WHERE former_id = $patient_id), $patient_id)
)

SELECT patient_id AS id, 1 AS place FROM person
UNION ALL
SELECT former_id, 2 FROM aliases SEMI JOIN person USING (patient_id)
ORDER BY place, id
