-- One row per visit concept that `values` don't name, with its nearest ancestor that they do.
WITH unnamed AS (
    FROM (SELECT DISTINCT read_id(visit_concept_id) AS id FROM visit_occurrence) WHERE NOT is_known_kind(id)
),

ancestors AS MATERIALIZED (
    SELECT id, read_id(ancestor_concept_id) AS ancestor_id, read_number(min_levels_of_separation) AS levels
    FROM concept_ancestor
    JOIN unnamed ON id = read_id(descendant_concept_id)
)

SELECT id AS child_id, arg_min(ancestor_id, (levels, ancestor_id)) FILTER (is_known_kind(ancestor_id)) AS parent_id
FROM ancestors
GROUP BY id
