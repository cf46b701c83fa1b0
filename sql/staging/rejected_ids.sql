-- The ids in a table's rejected rows.
SELECT read_id("row" ->> '{{ table.key }}') FROM {{ rejected }}
