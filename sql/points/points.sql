{# One prediction point for each row of `asked`, which is an index episode with the `days` since it ended.
   Day 0 is the time of prediction. A later day counts whole: its facts are features, and its label starts at the
   midnight that ends it. #}
SELECT
    encounter_id,
    patient_id,
    kind,
    age,
    started_at,
    ended_at,
    disposition,
    predicted_at,
    days::INTEGER AS checkpoint_days,
    if(days = 0, predicted_at, end_of_day(ended_at::DATE + days::INTEGER)) AS known_by
FROM asked
