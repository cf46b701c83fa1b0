CASE
    {% if resource_type %}
    WHEN try(json_extract_string(text, '$.resourceType')) = {{ resource_type | literal }} THEN true
    {% else %}
    WHEN try(json_type(text)) = 'OBJECT' THEN true
    {% endif %}
    ELSE NOT coalesce(regexp_matches(text, '\S'), false)
END
