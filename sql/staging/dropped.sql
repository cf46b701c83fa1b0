-- One row per parsed row that is not staged: as a duplicate, as superseded, or as rejected for a reason.
{% set has_patient = "patient_id" in columns and table.name != "patients" %}
{% set may_lack_time = table.own_time and "encounter_id" in columns %}
WITH judged AS (
    SELECT
        parsed._file,
        parsed.file_row_number,
        {% if has_patient %}
        parsed.patient_id,
        {% endif %}
        {% if may_lack_time %}
        parsed.encounter_id,
        {% endif %}
        CASE
            WHEN repeated.outcome = 'duplicate' THEN 'duplicate'
            -- What was deleted takes its rows with it, whatever else is wrong with them.
            {% if has_patient and deleted.get("patients") %}
            WHEN parsed.patient_id IN (SELECT patient_id FROM {{ deleted.patients }}) THEN 'superseded'
            {% endif %}
            {% if may_lack_time and deleted.get("encounters") %}
            WHEN {{ table.own_time }} IS NULL
                AND parsed.encounter_id IN (SELECT encounter_id FROM {{ deleted.encounters }}) THEN 'superseded'
            {% endif %}
            ELSE repeated.outcome
        END AS repeat_outcome,
        CASE
            WHEN parsed._reason IS NOT NULL THEN parsed._reason
            WHEN repeated.outcome = 'rejected' THEN 'two different rows with one id, neither of them later'
            WHEN {% include "staging/latest_time.sql" %} >= $first_future_day::DATE::TIMESTAMPTZ
                THEN 'a time in the future'
            {% if has_patient %}
            WHEN patient.id IS NULL THEN 'unknown patient'
            {% endif %}
            {% if table.name == "encounters" %}
            WHEN ended_at < started_at THEN 'ends before it starts'
            WHEN started_at::DATE < patient.birth_date THEN 'starts before birth'
            WHEN started_at::DATE > patient.death_at::DATE THEN 'starts after the day of death'
            {% elif may_lack_time %}
            WHEN {{ table.own_time }} IS NULL AND encounter.id IS NULL
                THEN 'no time of its own, and no known encounter of its patient'
            {% endif %}
        END AS reason
    FROM parsed
    LEFT JOIN repeated USING (_file, file_row_number)
    {% if has_patient %}
    LEFT JOIN (SELECT patient_id AS id, birth_date, death_at FROM patients) AS patient
        ON patient.id = parsed.patient_id
    {% endif %}
    {% if may_lack_time %}
    LEFT JOIN (SELECT encounter_id AS id, patient_id AS owner FROM encounters) AS encounter
        ON encounter.id = if({{ table.own_time }} IS NULL, parsed.encounter_id, NULL)
        AND encounter.owner = parsed.patient_id
    {% endif %}
)

SELECT
    _file,
    file_row_number,
    coalesce(repeat_outcome, 'rejected') AS outcome,
    -- Where the fault lies in another table, the reason points there.
    CASE
        WHEN false THEN ''
        {% if has_patient %}
        WHEN reason = 'unknown patient' AND patient_id IN (FROM rejected_patients) THEN 'its patient was rejected'
        {% endif %}
        {% if may_lack_time %}
        WHEN prefix(reason, 'no time of its own') AND encounter_id IN (FROM rejected_encounters)
            THEN 'its encounter was rejected'
        {% endif %}
        ELSE reason
    END AS reason
FROM (FROM judged WHERE repeat_outcome IS NOT NULL OR reason IS NOT NULL)
