-- One row per key that several of a view's files have, with the place of the file whose rows count.
-- That is the one with the latest time of update if every version has one, else the latest file.
-- Files whose names don't tell which is later share a place.
WITH versions AS (
    SELECT {{ key }} AS _key, {{ updated_at }} AS _updated, _place FROM {{ files }}
)

SELECT
    _key,
    count(read_time(_updated)) = count(*) AS _is_timed,
    if(_is_timed, arg_max(_place, (read_time(_updated), _place)), max(_place)) AS _latest
FROM versions
WHERE _key IS NOT NULL
GROUP BY _key
HAVING min(_place) < max(_place)
