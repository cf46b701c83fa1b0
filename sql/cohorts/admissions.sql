-- One row per index episode, labelled by whether it ended in admission, and whether the patient then died in
-- hospital: in the first stay that began from the visit's day to the day after its end, or in one that carried
-- that stay on, as when observation becomes an admission.
WITH visits AS (
    SELECT index_episodes.* REPLACE (episodes.disposition AS disposition)
    FROM index_episodes
    JOIN episodes USING (encounter_id)
),

stays AS (
    FROM episodes WHERE kind IN ('inpatient', 'observation')
),

first_stays AS (
    SELECT
        visit.encounter_id,
        min({'started_at': stay.started_at, 'ended_at': stay.ended_at}) AS first_stay
    FROM visits AS visit
    JOIN stays AS stay
        ON stay.patient_id = visit.patient_id
        AND stay.started_at::DATE BETWEEN visit.started_at::DATE AND visit.ended_at::DATE + 1
        -- A stay that was over before the visit began is another one, unless only its date is known.
        AND coalesce(stay.ended_at > visit.started_at OR is_midnight(stay.ended_at), true)
    WHERE visit.disposition = 'admitted'
    GROUP BY visit.encounter_id
),

deaths AS (
    SELECT visit.encounter_id
    FROM visits AS visit
    JOIN first_stays USING (encounter_id)
    JOIN stays AS stay
        ON stay.patient_id = visit.patient_id
        AND stay.started_at >= first_stay.started_at
        AND stay.started_at::DATE <= first_stay.ended_at::DATE
    WHERE coalesce(stay.disposition = 'died', visit.death_at::DATE <= stay.ended_at::DATE)
)

SELECT
    encounter_id,
    patient_id,
    predicted_at,
    (disposition IS NOT DISTINCT FROM 'admitted')::INTEGER AS label,
    NULL::VARCHAR AS outcome_encounter_id,
    if(disposition = 'admitted', greatest(ended_at, predicted_at), NULL) AS outcome_at,
    encounter_id IN (FROM deaths) AS died_in_hospital
FROM visits
