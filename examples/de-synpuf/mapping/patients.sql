-- Each year has a row for everyone alive at its start, and only the year of a death records it.
SELECT
    desynpuf_id AS patient_id,
    min(bene_birth_dt) AS birth_date,
    CASE min(bene_sex_ident_cd) WHEN '1' THEN 'male' WHEN '2' THEN 'female' END AS sex,
    CASE min(bene_race_cd) WHEN '1' THEN 'White' WHEN '2' THEN 'Black' WHEN '3' THEN 'Other' WHEN '5' THEN 'Hispanic' END
        AS race,
    min(bene_death_dt) AS death_at
FROM (
    FROM de1_0_2008_beneficiary_summary_file_sample
    UNION ALL BY NAME
    FROM de1_0_2009_beneficiary_summary_file_sample
    UNION ALL BY NAME
    FROM de1_0_2010_beneficiary_summary_file_sample
)
GROUP BY desynpuf_id
