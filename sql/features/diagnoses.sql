-- Three-character codes and their chapters over two years, and Charlson's conditions over all history.
-- The codes are one list column: which of them a model uses is learned from its training rows.
{% from "features/common/code_forms.sql" import diagnosis_category %}
WITH classified AS (
    SELECT
        code,
        {{ diagnosis_category("code") }} AS category,
        chapter
    FROM (SELECT DISTINCT code FROM known_diagnoses)
    LEFT JOIN {{ codes("chapters") }} ON code BETWEEN system || ':' || low AND system || ':' || high || '~'
),

categories AS (
    SELECT encounter_id, category, any_value(chapter) AS chapter, max(principal_at) AS principal_at
    FROM known_diagnoses
    JOIN classified USING (code)
    WHERE is_recent
    GROUP BY encounter_id, category
),

recent AS (
    SELECT
        encounter_id,
        list_sort(list(category)) AS diagnosis_codes,
        list(chapter) AS chapters,
        max({'at': principal_at, 'category': category}) FILTER (principal_at IS NOT NULL).category AS principal_diagnosis
    FROM categories
    GROUP BY encounter_id
),

chronic AS (
    SELECT encounter_id, coalesce(sum(points), 0)::INTEGER AS points, list(condition) AS conditions
    FROM index_episodes
    ANTI JOIN without_charlson USING (encounter_id)
    LEFT JOIN charlson USING (encounter_id)
    GROUP BY encounter_id
)

SELECT
    encounter_id,
    coalesce(diagnosis_codes, []) AS diagnosis_codes,
    coalesce(len(diagnosis_codes), 0) AS diagnosis_count,
    {% if not at_triage %}
    principal_diagnosis,
    {% endif %}
    {% for chapter in code_rows("chapters") | map(attribute="chapter") | unique %}
    coalesce(len(list_filter(chapters, lambda name: name = '{{ chapter }}')), 0) AS chapter_{{ chapter }},
    {% endfor %}
    {% for row in code_rows("charlson_conditions") %}
    list_contains(conditions, '{{ row.condition }}') AS has_{{ row.condition }},
    {% endfor %}
    {% if at_triage %}
    if(points > 12, 12, points) AS history_score,
    {% endif %}
    points AS charlson_index
FROM index_episodes
LEFT JOIN recent USING (encounter_id)
LEFT JOIN chronic USING (encounter_id)
