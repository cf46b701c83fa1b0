-- Whether any cell may be a number in another spelling.
SELECT count(*) > 0
FROM cells
WHERE is_respelled_number(concat_ws('|', {{ names | map("identifier") | join(", ") }}))
