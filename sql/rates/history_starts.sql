-- One row per site, with the day on which its history begins: the first discharge of the first month that has a
-- quarter of its usual number. Its very first record may be a stray, and a site may have joined the extract late.
WITH months AS (
    SELECT
        plain(site) AS site,
        ended_at::DATE AS day,
        count(*) OVER (PARTITION BY plain(site), date_trunc('month', ended_at::DATE)) AS discharges
    FROM encounters
    WHERE kind = 'inpatient' AND ended_at IS NOT NULL
)

SELECT site, min(day) AS first_day
FROM (FROM months QUALIFY discharges >= median(discharges) OVER (PARTITION BY site) / 4)
GROUP BY site
