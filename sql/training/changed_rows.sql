-- How many of the rows that a model was trained on have since changed or gone.
WITH trained_on AS (
    FROM {{ snapshot }} WHERE split = 'train'
)

SELECT
    (SELECT count(*) FROM trained_on) AS trained_on,
    (SELECT count(*) FROM (FROM trained_on EXCEPT FROM model_rows)) AS changed
