-- Codes lose their dot and case. A missing system is inferred only where the code's form settles it:
-- about 500 undotted codes that start with E or V exist in both ICD-9 and ICD-10.
WITH with_system AS (
    SELECT * REPLACE (
        upper(code) AS code,
        coalesce(system, CASE
            WHEN regexp_full_match(code, '\d{6,18}') THEN 'snomed'
            WHEN regexp_full_match(code, '\d{1,3}\.\d{0,2}|\d{3,5}|[Ee]\d{3}\.\d') THEN 'icd9'
            -- ICD-10's V codes are external causes, which are never the principal diagnosis.
            WHEN rank = 1 AND regexp_full_match(code, '[Vv]\d\d\.?\d{0,2}') THEN 'icd9'
            WHEN regexp_full_match(code, '(?i)([A-DF-UW-Z]\d|QA\d|[EV]\d\d\.\w{3}|E\d\d\.|E0[4-9]|E[1-7]\d)[\w.]{0,6}|E\d\d')
                THEN 'icd10'
        END) AS system
    )
    FROM judged
)

SELECT * REPLACE (
    CASE
        -- A spreadsheet turns 042.8 into 42.8, which without its dot would be heart failure.
        WHEN system = 'icd9' AND instr(code, '.') IN (2, 3) THEN repeat('0', 4 - instr(code, '.'))
        ELSE ''
    END || replace(code, '.', '') AS code,
    CASE
        WHEN system IS NULL THEN _notes || '|a code whose system is not given or clear'
        WHEN regexp_matches(code, '[^\w.][A-Z\d]\d\d') THEN _notes || '|a cell whose codes could not be told apart'
        ELSE _notes
    END AS _notes
)
FROM with_system
