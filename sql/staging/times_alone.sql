-- Whether a column without a real date holds times of day, which spreadsheets and databases put on their day zero.
SELECT count(DISTINCT clock::TIME) > 1
FROM (SELECT try_cast(without_blanks({{ name }}) AS TIMESTAMP) AS clock FROM source)
WHERE is_day_zero(clock::DATE) AND clock::TIME <> TIME '00:00'
