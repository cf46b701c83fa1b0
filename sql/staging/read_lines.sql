-- One row per line of a JSON file. JSON never holds a raw control character, so nothing is split.
SELECT text
FROM read_csv(
    {{ path | literal }},
    auto_detect = false,
    header = false,
    delim = E'\x01',
    quote = '',
    escape = '',
    compression = 'none',
    max_line_size = {{ max_line }},
    buffer_size = {{ 2 * max_line }},
    hive_partitioning = false,
    store_rejects = true,
    columns = {'text': 'VARCHAR'}
)
