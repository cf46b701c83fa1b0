-- The labelled rows. Training rows beyond the cap are sampled out by patient.
WITH labelled AS (
    FROM model_rows WHERE label IS NOT NULL
),

within_cap AS (
    SELECT patient_id
    FROM labelled
    WHERE split = 'train'
    GROUP BY patient_id
    QUALIFY coalesce(sum(count(*)) OVER (ORDER BY md5('sample:' || $seed || ':' || patient_id)) <= $max_rows, true)
)

SELECT *
FROM labelled
WHERE split = 'test' OR patient_id IN (FROM within_cap)
-- A prepared table's ids may be row numbers, and the order of its rows must not matter.
ORDER BY
    patient_id,
    {% if is_prepared %}
    md5(to_json(row({{ names | sort | map("identifier") | join(", ") }}, label{{ ", died_in_hospital" if has_deaths }}))),
    {% endif %}
    encounter_id,
    checkpoint_days,
    window_days
