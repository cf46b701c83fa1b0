-- The rows whose value is a number in some spelling. A result beyond an assay's limit, as in <0.01, counts as the limit.
SELECT * REPLACE (ltrim(value, '<>=≤≥ ') AS value)
FROM ({{ rows }})
WHERE regexp_full_match(without_blanks(value), '[<>=≤≥ ]*[-+−]?[.,]?\d[\d.,''’\pZ]*([Ee][-+]?\d+)?%?')
