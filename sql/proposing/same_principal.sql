-- Of the encounters that have both, the share whose first listed diagnosis is the one in their own row.
{% macro bare(cell) %}upper(replace(trim({{ cell }}), '.', '')){% endmacro %}
SELECT avg(({{ bare("listed._code") }} = {{ bare("own." ~ code | identifier) }})::INTEGER)
FROM ({{ listed }}) AS listed (_id, _code, _rank)
JOIN {{ sheet.rows }} AS own ON as_id(own.{{ key.header | identifier }}) = as_id(listed._id)
WHERE try_cast(listed._rank AS DOUBLE) = 1
