-- A query's rows that name no deleted patient, nor an encounter of one.
FROM (
{{ query }}
)
WHERE true
{% for name in ("patient_id", "encounter_id") if name in columns %}
    AND coalesce({{ name }} NOT IN (SELECT {{ name }} FROM deleted WHERE {{ name }} IS NOT NULL), true)
{% endfor %}
