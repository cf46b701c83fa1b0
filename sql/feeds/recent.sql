-- One row per series, with its patients on each recent day. Only the commonest kinds, sites and values are kept,
-- and none that has too few patients to be named.
WITH kinds AS (
    SELECT kind FROM patient_days GROUP BY kind HAVING kind = '' OR count(DISTINCT patient_id) >= $fewest_patients
    ORDER BY count(*) DESC, kind LIMIT 40
),

sites AS (
    SELECT kind, site
    FROM patient_days
    WHERE site <> ''
    GROUP BY GROUPING SETS ((site), (site, kind))
    HAVING count(DISTINCT patient_id) >= $fewest_patients
    ORDER BY count(*) DESC, site, kind LIMIT 200
),

cells AS NOT MATERIALIZED (
    SELECT patient_id, age, kind, site, '' AS "column", '' AS value FROM patient_days
    {% for column in columns %}
    {% set name = ("_" ~ column) | identifier %}
    UNION ALL
    SELECT patient_id, age, kind, site, {{ column | literal }}, {{ name }} FROM patient_days WHERE {{ name }} IS NOT NULL
    {% endfor %}
),

-- The last week counts for as much as all before it, so that a new value is among them.
common_values AS (
    SELECT kind, "column", value
    FROM cells
    SEMI JOIN kinds USING (kind)
    WHERE value <> ''
    GROUP BY kind, "column", value
    HAVING count(DISTINCT patient_id) >= $fewest_patients
    QUALIFY row_number() OVER (PARTITION BY kind, "column" ORDER BY sum(if(age < 7, 12, 1)) DESC, value) <= 10
),

counted AS (
    SELECT "column", '' AS value, kind, '' AS site, age, count(*) AS patients
    FROM cells SEMI JOIN kinds USING (kind) GROUP BY ALL
    UNION ALL
    SELECT "column", value, kind, '', age, count(*)
    FROM cells SEMI JOIN common_values USING (kind, "column", value) GROUP BY ALL
    {% if kind %}
    UNION ALL
    SELECT '', '', '', '', age, count(DISTINCT patient_id) FROM patient_days GROUP BY age
    {% endif %}
    {% if table.name == "encounters" %}
    UNION ALL
    SELECT '', '', '', site, age, count(*)
    FROM patient_days WHERE site IN (SELECT site FROM sites WHERE kind IS NULL) GROUP BY ALL
    UNION ALL
    SELECT "column", '', kind, site, age, count(*)
    FROM cells SEMI JOIN sites USING (kind, site) WHERE "column" IN ('', 'ended_at', 'disposition') GROUP BY ALL
    {% endif %}
)

SELECT "column", value, kind, site, list(age ORDER BY age) AS ages, list(patients ORDER BY age) AS patients
FROM counted
GROUP BY "column", value, kind, site
