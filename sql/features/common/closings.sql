-- When each encounter's end, and all that has no time of its own, became known.
-- At triage that is just after the end, or a short visit's final diagnoses would count as known.
-- An end that is only a date may be at any hour of it, unless the prediction is made at that very end.
SELECT
    * EXCLUDE (ending, closed_at),
    ending.reaches,
    CASE
        {% if at_triage %}
        WHEN NOT is_end_a_date THEN make_timestamptz(epoch_us(ended_at) + 1)
        {% elif role == "mornings" %}
        WHEN NOT is_end_a_date THEN ended_at
        {% else %}
        WHEN kind IN (SELECT kind FROM index_episodes) THEN closed_at
        WHEN NOT is_end_a_date THEN ended_at
        {% endif %}
        ELSE end_of_day(ended_at::DATE)
    END AS closed_at
FROM episode_members
SEMI JOIN index_episodes USING (patient_id)
