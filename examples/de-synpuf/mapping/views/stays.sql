-- One row per stay. A claim's second segment repeats its first, with further payments and no codes of its own.
SELECT * FROM de1_0_2008_to_2010_inpatient_claims_sample WHERE segment = '1'
