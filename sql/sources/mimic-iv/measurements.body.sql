-- Weight and height from the clinics' record, which has dates without times.
SELECT
    subject_id AS patient_id,
    if(result_name = 'Weight (Lbs)', 'weight', 'height') AS measure,
    result_value AS value,
    if(result_name = 'Weight (Lbs)', 'lb', 'in') AS unit,
    chartdate AS measured_at
FROM omr
WHERE result_name IN ('Weight (Lbs)', 'Height (Inches)')
