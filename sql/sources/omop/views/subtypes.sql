-- One row per SNOMED concept and built-in condition that it is a subtype of, where `concept_ancestor` is exported.
SELECT DISTINCT read_id(descendant_concept_id) AS id, parent.code AS parent_code
FROM concept_ancestor
JOIN (
    FROM concepts
    -- Heart failure, abdominal pain, injury, and three forms of hip fracture.
    WHERE vocabulary = 'SNOMED' AND code IN ('84114007', '21522001', '417746004', '263225007', '5913000', '359817006')
) AS parent ON parent.id = read_id(ancestor_concept_id)
WHERE descendant_concept_id <> ancestor_concept_id
