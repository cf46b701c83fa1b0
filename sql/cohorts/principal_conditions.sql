-- One row per episode: the CCS category of its principal diagnosis, and which of CMS's conditions its codes make it.
-- Either may be NULL. After a transfer, the category is that of the last record with an ICD principal diagnosis,
-- and of several conditions the first in `$conditions` stands.
{% from "cohorts/common/categories.sql" import categories_of %}
WITH principal AS (
    SELECT episode_id AS encounter_id, system, code
    FROM diagnoses
    JOIN episode_members USING (encounter_id, patient_id)
    WHERE rank = 1 AND system IN ('icd9', 'icd10')
    QUALIFY row_number() OVER (PARTITION BY episode_id ORDER BY position DESC, system, code) = 1
),

categories AS (
    SELECT encounter_id, ccs::INTEGER AS category, name AS category_name
    FROM principal
    JOIN ({{ categories_of("principal", "diagnoses") }}) USING (system, code)
    JOIN (FROM {{ codes("cms/ccs_names") }} WHERE kind = 'diagnosis') USING (ccs)
),

listed AS (
    {% with matching = "condition_codes" %}{% include "cohorts/episode_diagnoses.sql" %}{% endwith %}

),

met AS (
    {% with found = "listed" %}{% include "cohorts/conditions.sql" %}{% endwith %}

),

conditions AS (
    SELECT encounter_id, arg_min(criterion, list_position($conditions, criterion)) AS condition FROM met GROUP BY encounter_id
)

SELECT encounter_id, category, category_name, condition
FROM episodes
LEFT JOIN categories USING (encounter_id)
LEFT JOIN conditions USING (encounter_id)
