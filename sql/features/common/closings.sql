-- When each encounter's end, and all that has no time of its own, became known.
-- At triage that is just after the end, or a short visit's final diagnoses would count as known.
-- An end that has only a date may be at any hour of it, unless the prediction is made at that very end.
SELECT
    encounter_id,
    patient_id,
    kind,
    started_at,
    ended_at,
    disposition,
    {% if at_triage %}
    if(has_times, make_timestamptz(epoch_us(ended_at) + 1), end_of_day(ended_at::DATE)) AS closed_at
    {% else %}
    if(has_times OR kind IN (SELECT kind FROM index_episodes), ended_at, end_of_day(ended_at::DATE)) AS closed_at
    {% endif %}
FROM encounters
SEMI JOIN index_episodes USING (patient_id)
