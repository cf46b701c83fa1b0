-- One row per visit with details that name a care site: the last of those sites.
WITH latest AS (
    SELECT
        read_id(visit_occurrence_id) AS visit_id,
        arg_max(
            concept_id(care_site_id), (time_or_date(visit_detail_start_datetime, visit_detail_start_date), care_site_id)
        ) AS site_id
    FROM visit_detail
    WHERE concept_id(care_site_id) IS NOT NULL
    GROUP BY ALL
),

names AS (
    SELECT read_id(care_site_id) AS site_id, min(given(care_site_name)) AS name FROM care_site GROUP BY ALL
)

SELECT visit_id, coalesce(name, site_id) AS unit_name FROM latest LEFT JOIN names USING (site_id)
