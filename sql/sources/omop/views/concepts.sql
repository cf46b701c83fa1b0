-- The vocabulary, where the extract has one.
SELECT read_id(concept_id) AS id, concept_name AS name, vocabulary_id AS vocabulary, concept_code AS code
FROM concept
WHERE concept_id <> '0'
