-- What can be told of each rejected encounter, since it may have been somebody's return.
SELECT patient_id, kind, planned, started_at, ended_at
FROM parsed
SEMI JOIN (FROM dropped WHERE outcome = 'rejected') USING (_file, file_row_number)

UNION ALL BY NAME

-- The columns of a malformed line may have shifted, so any of its fields could be the patient.
SELECT DISTINCT patients.patient_id
FROM (
    SELECT trim(unnest(regexp_split_to_array(text, '[,;|\t\r\n]')), '" ') AS field FROM malformed
    UNION ALL
    -- In JSON it is a quoted value, or the end of a reference.
    SELECT unnest(regexp_split_to_array(text, '["/:,}]')) FROM malformed WHERE prefix(text, '{')
)
{% if merges %}
LEFT JOIN {{ merges }} AS merges ON merges.patient_id = field
{% endif %}
JOIN patients ON patients.patient_id = coalesce({{ "merges.survivor_id, " if merges }}field)
