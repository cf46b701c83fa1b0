-- A table's rows, each with the time `_at` that gives it its day. It is one that later nights won't change:
-- final coding may stamp a diagnosis anew, and an encounter's end comes late, but its start stays.
{% if table.name == "patients" %}
SELECT patients.*, first_seen._at
FROM patients
LEFT JOIN (SELECT patient_id, min(started_at) AS _at FROM encounters GROUP BY patient_id) AS first_seen
    USING (patient_id)
{% elif table.name == "encounters" %}
SELECT *, started_at AS _at FROM encounters
{% elif table.name == "diagnoses" %}
SELECT diagnoses.*, coalesce(encounters.started_at, recorded_at) AS _at
FROM diagnoses
LEFT JOIN encounters USING (encounter_id)
{% elif lacks_times %}
SELECT events.*, coalesce(events.{{ table.own_time }}, encounters.started_at) AS _at
FROM {{ table.name }} AS events
LEFT JOIN encounters USING (encounter_id)
{% else %}
SELECT *, {{ table.own_time }} AS _at FROM {{ table.name }}
{% endif %}
