-- The flags, each with the time in which a call could prevent its outcome.
SELECT * REPLACE (least(closes_at, outcome_at) AS closes_at), closes_at AS window_closes_at, file_row_number AS episode
FROM {{ flags }}
