-- One text file with every column as text. Lines that don't fit the header go to `reject_errors`.
SELECT *
FROM read_csv(
    {{ path | literal }},
    auto_detect = false,
    skip = {{ header.line }},
    header = true,
    delim = {{ header.separator | literal }},
    quote = '"',
    escape = '"',
    nullstr = ['', 'NULL', '\N'],
    compression = {{ compression | literal }},
    max_line_size = {{ max_line }},
    hive_partitioning = false,
    store_rejects = true,
    columns = { {% for name in names %}{{ name | literal }}: 'VARCHAR', {% endfor %} }
)
