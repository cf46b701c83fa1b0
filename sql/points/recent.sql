-- Of a cohort's points, those at the time of prediction in the extract's last `$days`.
FROM {{ points }}
WHERE checkpoint_days = 0 AND hours_between(predicted_at, $extract_ends_at::TIMESTAMPTZ) < $days * 24
