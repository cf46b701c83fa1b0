-- The survey's chronic conditions are history, so each becomes a code recorded before the visit's month.
SELECT
    visit_id AS patient_id,
    NULL AS encounter_id,
    'icd10' AS system,
    code,
    month_start - 1 AS recorded_at
FROM visits
UNPIVOT (has_it FOR code IN (
    etohab AS "F10", alzhd AS "F03", asthma AS "J45", cancer AS "C80", cebvd AS "I67", ckd AS "N18",
    copd AS "J44", chf AS "I50", cad AS "I25", deprn AS "F32", diabtyp1 AS "E10.9", diabtyp2 AS "E11.9",
    diabtyp0 AS "E13.9", esrd AS "Z99.2", hpe AS "Z86.71", edhiv AS "B20", hyplipid AS "E78", htn AS "I10",
    obesity AS "E66", osa AS "G47.33", ostprsis AS "M81", substab AS "F19"
))
WHERE has_it = '1'

UNION ALL

-- The visit's own diagnoses have no time, so they are not known at triage. ZZZ means that there was none.
SELECT visit_id, visit_id, 'icd10', rtrim(code, '-'), NULL
FROM visits
UNPIVOT (code FOR position IN (diag1, diag2, diag3, diag4, diag5))
WHERE code NOT LIKE '-%' AND code NOT LIKE 'ZZZ%'
