-- `repeated`, with each row of a merged record superseded unless it stands in for the survivor.
WITH merged_rows AS (
    SELECT _file, file_row_number FROM parsed SEMI JOIN links USING (patient_id)
)

SELECT _file, file_row_number, outcome FROM repeated ANTI JOIN merged_rows USING (_file, file_row_number)

UNION ALL

SELECT _file, file_row_number, if(outcome = 'duplicate', outcome, 'superseded')
FROM merged_rows
ANTI JOIN (FROM merges WHERE stands_in) USING (_file, file_row_number)
LEFT JOIN repeated USING (_file, file_row_number)
