-- One row per id in a column, with the patients of the rows that have it.
SELECT as_id({{ key | identifier }}) AS _id, list({{ "as_id(" ~ owner | identifier ~ ")" if owner else "NULL" }}) AS _owners
FROM {{ rows }}
GROUP BY 1
