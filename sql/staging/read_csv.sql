-- One text file with every column as text. Lines that don't fit the header go to `reject_errors`.
SELECT *
FROM read_csv(
    {{ path | literal }},
    auto_detect = false,
    header = true,
    delim = {{ separator | literal }},
    quote = '"',
    escape = '"',
    compression = '{{ "gzip" if path.suffix.lower() == ".gz" else "none" }}',
    max_line_size = {{ max_line }},
    hive_partitioning = false,
    store_rejects = true,
    columns = { {% for name in names %}{{ name | literal }}: 'VARCHAR', {% endfor %} }
)
