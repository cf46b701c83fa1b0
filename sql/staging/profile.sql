-- One row of counts, which Great Expectations judges in place of a big table's rows.
SELECT
    count(*) AS rows,
    (SELECT count(*) FROM dropped WHERE outcome = 'duplicate') AS duplicate,
    (SELECT count(*) FROM dropped WHERE outcome = 'superseded') AS superseded,
    (SELECT count(*) FROM dropped WHERE outcome = 'rejected') + (SELECT count(*) FROM malformed) AS rejected,
    {% for name in columns %}
    count(*) - count({{ name | identifier }}) AS {{ (name ~ "_missing") | identifier }},
    coalesce(1 - count({{ name | identifier }}) / nullif(count(*), 0), 0) AS {{ (name ~ "_missing_share") | identifier }},
    {% endfor %}
FROM staged
