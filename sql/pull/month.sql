{# A row without a date is in the piece ''. #}
CASE
    WHEN {{ date_column | identifier }} IS NULL THEN ''
    WHEN {{ date_column | identifier }} LIKE '____-__-__%' THEN {{ date_column | identifier }}[:7]
    ELSE 'no date'
END
