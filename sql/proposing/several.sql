-- How many of a column's ids have different values of some other columns within one file.
SELECT count(DISTINCT _id) FROM (
    SELECT as_id({{ header | identifier }}) AS _id
    FROM {{ rows }}
    GROUP BY _file, _id
    HAVING count(DISTINCT concat_ws('|', {{ others | map("identifier") | join(", ") }})) > 1
)
