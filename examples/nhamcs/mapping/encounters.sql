SELECT
    visit_id AS encounter_id,
    encounter_id AS patient_id,
    'emergency' AS kind,
    arrived_at AS started_at,
    -- The length of the visit plays no part at triage, and some years lack it.
    arrived_at + INTERVAL 4 HOUR AS ended_at,
    CASE
        WHEN '1' IN (admithos, obshos) THEN 'admitted'
        WHEN '1' IN (doa, dieded) THEN 'died'
        WHEN '1' IN (lwbs, lbtc) THEN 'left_unseen'
        WHEN leftama = '1' THEN 'against_advice'
        WHEN '1' IN (tranpsyc, tranoth) THEN 'transferred'
        WHEN trannh = '1' THEN 'facility'
        WHEN '1' IN (nodisp, othdisp, obsdis) THEN 'other'
        ELSE 'home'
    END AS disposition,
    CASE paytyper
        WHEN '1' THEN 'Private'
        WHEN '2' THEN 'Medicare'
        WHEN '3' THEN 'Medicaid'
        WHEN '4' THEN 'Workers compensation'
        WHEN '5' THEN 'Self-pay'
        WHEN '6' THEN 'Charity'
        WHEN '7' THEN 'Other'
    END AS payer,
    CASE arrems WHEN '1' THEN 'ambulance' WHEN '2' THEN 'other' END AS arrival_mode,
    if(immedr IN ('1', '2', '3', '4', '5'), immedr, NULL) AS acuity,
    -- Complaints are codes of the survey's own classification of reasons for a visit.
    if(rfv1 LIKE '-%', NULL, 'reason ' || rfv1) AS chief_complaint,
    if(rfv2 LIKE '-%', NULL, 'reason ' || rfv2) AS second_complaint,
    if(rfv3 LIKE '-%', NULL, 'reason ' || rfv3) AS third_complaint
FROM visits

UNION ALL BY NAME

-- The stay after an admission, for its one fact that the triage study uses: whether it ended in death.
SELECT
    concat_ws('-', year, hospcode, patcode) AS patient_id,
    patient_id || '-stay' AS encounter_id,
    'inpatient' AS kind,
    arrived_at + INTERVAL 4 HOUR AS started_at,
    started_at + to_days(greatest(try_cast(los AS INTEGER), 1)) AS ended_at,
    CASE hdstat WHEN '1' THEN 'other' WHEN '2' THEN 'died' END AS disposition
FROM visits
WHERE '1' IN (admithos, obshos)
