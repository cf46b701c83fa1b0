-- Each patient's contact columns, by the names that the project gives them.
SELECT
    patient_id,
    map(
        $contact_columns::VARCHAR[],
        [{% for name in contact_columns %}{{ name | identifier }}::VARCHAR, {% endfor %}]::VARCHAR[]
    ) AS contact
FROM staged_patients
