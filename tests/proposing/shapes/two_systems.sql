-- The department and the wards have their own systems, which both count from 1. Only billing knows the account.
CREATE TABLE demographics AS SELECT person AS PersonID, 900000 + person AS MRN, birth_date AS DOB, sex AS Sex, death_at AS DOD FROM people;

CREATE TABLE admissions AS
SELECT
    number_of_kind AS VisitNo, account AS AcctNo, person AS PersonID, if(kind = 'inpatient', 'IP', 'OBS') AS LevelOfCare,
    started_at AS AdmitDtTm, ended_at AS DischDtTm, worded AS DischDisp, if(planned = 'true', 'Y', 'N') AS ElectiveFlag
FROM visits WHERE kind <> 'emergency';

CREATE TABLE ed_visits AS
SELECT
    number_of_kind AS VisitNo, 900000 + person AS MRN, started_at AS Arrived, ended_at AS Departed, worded AS Dispo, acuity AS ESI,
    pulse AS TriagePulse, temperature AS TriageTempF, code AS PrimaryDiagnosis
FROM visits
LEFT JOIN (FROM codes WHERE line = 1) USING (encounter_id)
LEFT JOIN (
    SELECT encounter_id, result('heart_rate', measure, value) AS pulse, round(result('temperature', measure, value) * 1.8 + 32, 1) AS temperature
    FROM results GROUP BY ALL
) USING (encounter_id)
WHERE kind = 'emergency';

CREATE TABLE billing_dx AS
SELECT account AS AcctNo, line - 1 AS SeqNo, code AS ICD10 FROM codes JOIN visits USING (encounter_id) WHERE kind <> 'emergency';

CREATE TABLE lab_results AS
SELECT
    900000 + person AS MRN,
    measured_at AS CollectedDtTm,
    unnest(if(measure = 'sodium', ['Sodium, Serum', 'Sodium, Urine'], ['POTASSIUM LEVEL', 'Culture'])) AS TestName,
    unnest(if(measure = 'sodium', [value::VARCHAR, '40'], [value::VARCHAR, 'No growth'])) AS Result
FROM results JOIN visits USING (encounter_id)
WHERE measure IN ('sodium', 'potassium');
