-- The ids that the source has deleted, and the encounters of deleted patients, by day where any version has one.
WITH deleted_patients AS (
    SELECT DISTINCT patient_id FROM read_patients ANTI JOIN patients USING (patient_id) WHERE deleted
){% if table.name == "encounters" %},

deleted_encounters AS (
    SELECT arg_max(started_at, coalesce(updated_at, started_at))::DATE AS day
    FROM read_encounters
    ANTI JOIN encounters USING (encounter_id)
    GROUP BY encounter_id
    HAVING bool_or(deleted OR patient_id IN (FROM deleted_patients))
)

SELECT if(year(day) BETWEEN 1900 AND 2999, day, NULL) AS day, count(*) AS rows FROM deleted_encounters GROUP BY ALL ORDER BY ALL
{% else %}


SELECT NULL AS day, count(*) AS rows FROM deleted_patients
{% endif %}
