-- One row per code of a cell that holds several. Only the first of them can be the principal diagnosis.
SELECT * EXCLUDE (codes, one_code, position) REPLACE (
    one_code AS code,
    {% if "rank" in table.names %}
    if(position > 1 AND rank = 1, 2, rank) AS rank,
    {% endif %}
    if(position > 1, _notes || '|a further code in one cell', _notes) AS _notes
)
FROM (
    SELECT *, unnest(codes) AS one_code, generate_subscripts(codes, 1) AS position
    FROM (SELECT *, if(_reason IS NULL, {{ "diagnosis_" if table.name == "diagnoses" }}codes_in(code), [code]) AS codes FROM whole_cells)
)
