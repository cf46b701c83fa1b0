-- The share of a list's first diagnoses that are the one in their encounter's row. Empty if the list is mostly of others.
{% macro bare(cell) %}upper(replace(trim({{ cell }}), '.', '')){% endmacro %}
SELECT CASE WHEN count(own._file) >= 0.8 * count(*)
    THEN avg(({{ bare("listed._code") }} = {{ bare("own." ~ code | identifier) }})::INTEGER)
END
FROM ({{ listed }}) AS listed (_id, _code, _rank)
LEFT JOIN {{ own.sheet.rows }} AS own ON as_id(own.{{ own.key | identifier }}) = as_id(listed._id)
WHERE try_cast(listed._rank AS DOUBLE) = 1
