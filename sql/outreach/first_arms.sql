-- The flags, of which only a person's first assignment keeps its arm. Two records that were merged may each have one.
SELECT * EXCLUDE (is_first) REPLACE (if(is_first, arm, NULL) AS arm, if(is_first, hold_back, NULL) AS hold_back),
    $hold_back > 0 AND coalesce(bool_or(is_first AND arm = 'held_back') OVER (PARTITION BY patient_id), false) AS is_held_back
FROM (
    SELECT *, row_number() OVER (PARTITION BY patient_id ORDER BY arm IS NULL, flagged_at, encounter_id) = 1 AS is_first
    FROM (
        {% with name = "flags" %}{% include "outreach/of_people.sql" %}{% endwith %}

    )
)
