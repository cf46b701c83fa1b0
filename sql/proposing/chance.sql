-- How likely any number in the range of some ids is to be one of them.
SELECT coalesce(count(number) / (max(number) - min(number) + 1), 0)
FROM (SELECT try_cast(regexp_extract(_id, '^\D{0,3}(\d+)$', 1) AS DOUBLE) AS number FROM {{ ids }})
