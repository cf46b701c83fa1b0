-- The stray marks in number columns, which became missing values.
SELECT $study AS table_name, 'stray marks in ' || name AS check_name, 'warning' AS severity, stray_marks AS rows
FROM column_kinds
WHERE is_number AND stray_marks > 0 AND list_contains($features, name)
