-- One row per provider, with their specialty in the site's words, or else as a concept.
SELECT
    read_id(provider_id) AS specialist_id,
    min(coalesce(given(specialty_source_value), concept_id(specialty_concept_id))) AS specialty
FROM provider
GROUP BY ALL
