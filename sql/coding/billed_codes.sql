-- The ICD procedure codes, without their dots and leading zeros. Coders enter them after discharge, whatever their date.
SELECT DISTINCT ltrim(code, '0') AS code
FROM (
    {% include "cohorts/planned/icd_procedures.sql" %}

)
