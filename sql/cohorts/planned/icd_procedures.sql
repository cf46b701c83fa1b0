-- One row per procedure in ICD-9-CM or ICD-10-PCS, with its code as CMS's tables write it.
-- Without a system, the code's form decides. Five digits are CPT, and ICD-10-PCS has no I or O.
WITH spellings AS (
    SELECT
        system AS given_system,
        code AS given_code,
        replace(plain(system), '_', '') AS name,
        -- A spreadsheet turns 00.66 into 0.66.
        if(instr(code, '.') = 2, '0', '') || upper(replace(code, '.', '')) AS icd_code,
        CASE
            WHEN regexp_full_match(icd_code, '[0-9A-HJ-NP-Z]{7}')
                AND coalesce(regexp_matches(name, '^i?10$|icd10|pcs$|^(urnoid)?216840111388364$') AND name NOT LIKE '%hcpcs',
                    regexp_matches(icd_code, '^0|[A-Z]')) THEN 'icd10'
            WHEN regexp_full_match(icd_code, '\d{3,4}')
                AND coalesce(regexp_matches(name, '^i?0?9c?$|icd9|^(urnoid)?21684011138836104$'), true) THEN 'icd9'
        END AS icd_system
    FROM (SELECT DISTINCT system, code FROM procedures)
)

SELECT patient_id, encounter_id, performed_at, icd_system AS system, icd_code AS code, given_system IS NULL AS is_inferred
FROM procedures
JOIN spellings ON given_code = procedures.code AND given_system IS NOT DISTINCT FROM procedures.system
WHERE icd_system IS NOT NULL
