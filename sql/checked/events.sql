-- An event table as of the extract's end.
SELECT *
FROM staged_{{ table.name }}
WHERE coalesce({{ table.own_time }} <= $as_of, true)
