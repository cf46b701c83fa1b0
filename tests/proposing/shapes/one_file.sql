-- An analyst's report: one row per stay, with no id of its own, no kind and no birth date.
CREATE TABLE "Inpatient discharges" AS
SELECT
    lpad(person::VARCHAR, 7, '0') AS "MRN",
    'Name' || person AS "Patient Name",
    date_sub('year', birth_date, started_at::DATE) AS "Age",
    sex AS "Gender",
    strftime(death_at, '%m/%d/%Y') AS "Date of Death",
    strftime(started_at, '%m/%d/%Y') AS "Admit Date",
    strftime(started_at, '%H%M') AS "Admit Time",
    strftime(started_at + INTERVAL 4 DAY, '%m/%d/%Y') AS "Expected Discharge Date",
    strftime(ended_at, '%m/%d/%Y %H:%M') AS "DC Date/Time",
    if(planned = 'true', 'Elective', 'Emergency') AS "Type",
    worded AS "Discharge Destination",
    'R69' AS "Admitting Dx",
    listed[2] AS "Other Dx 1", 'Y' AS "Other Dx 1 POA", listed[3] AS "Other Dx 2", coalesce(listed[4], '-') AS "Other Dx 3",
    listed[1] AS "Principal Dx",
    'Words' AS "Principal Dx Description",
    "Last Na", "Creat (umol/L)", "Discharge BP"
FROM visits
LEFT JOIN (SELECT encounter_id, list(code ORDER BY line) AS listed FROM codes GROUP BY ALL) USING (encounter_id)
LEFT JOIN (
    SELECT
        encounter_id,
        result('sodium', measure, value) AS "Last Na",
        round(result('creatinine', measure, value) * 88.42) AS "Creat (umol/L)",
        result('sbp', measure, value)::INTEGER || '/' || result('dbp', measure, value)::INTEGER AS "Discharge BP"
    FROM results GROUP BY ALL
) USING (encounter_id)
WHERE kind = 'inpatient';
