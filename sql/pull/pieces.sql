-- One row per piece of a pulled table: its number of rows, and a hash of them that ignores their order.
SELECT
    {% if date_column %}
    {% include "pull/month.sql" %} AS piece,
    {% else %}
    '' AS piece,
    {% endif %}
    count(*) AS "rows",
    sum(hash(hash({{ columns | map("identifier") | join(", ") }})))::VARCHAR AS fingerprint
FROM arrived
GROUP BY ALL
