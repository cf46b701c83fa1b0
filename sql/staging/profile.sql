-- One row of counts, which Great Expectations judges in place of a big table's rows.
SELECT
    count(*) AS rows,
    (SELECT count(*) FROM dropped WHERE outcome = 'duplicate') AS duplicate,
    (SELECT count(*) FROM dropped WHERE outcome = 'superseded') AS superseded,
    (SELECT count(*) FROM dropped WHERE outcome = 'rejected') + (SELECT count(*) FROM malformed) AS rejected,
    {% if table.name == "patients" %}
    (SELECT coalesce(sum(records), 0)::BIGINT FROM (
        SELECT count(*) AS records FROM merges GROUP BY survivor_id HAVING count(DISTINCT birth_date) > 10
    )) AS implausibly_merged,
    {% elif table.name == "encounters" %}
    (
        SELECT count(*) FROM parsed ANTI JOIN dropped USING (_file, file_row_number)
        WHERE _disposition_number = 'bare' AND NOT EXISTS (FROM parsed WHERE _disposition_number = 'padded')
    ) AS unexplained_numbers,
    {% endif %}
    {% for name in columns %}
    count(*) - count({{ name | identifier }}) AS {{ (name ~ "_missing") | identifier }},
    coalesce(1 - count({{ name | identifier }}) / nullif(count(*), 0), 0) AS {{ (name ~ "_missing_share") | identifier }},
    {% endfor %}
FROM staged
