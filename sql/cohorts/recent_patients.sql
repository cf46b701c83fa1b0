-- Those who are in hospital, or left it in the extract's last `$recent_days`.
SELECT DISTINCT patient_id
FROM episodes
WHERE kind IN ('emergency', 'observation', 'inpatient')
    AND coalesce(hours_between(ended_at, $extract_ends_at::TIMESTAMPTZ) <= $recent_days * 24, true)
