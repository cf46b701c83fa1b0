-- A visit is placed on the first day of its month that is its weekday (1 is Sunday), and at noon if it has no time.
SELECT
    *,
    concat_ws('-', year, hospcode, patcode) AS visit_id,
    make_date(year::INTEGER, vmonth::INTEGER, 1) AS month_start,
    month_start + ((vdayr::INTEGER + 6 - dayofweek(month_start)) % 7)::INTEGER
        + coalesce(try_strptime(lpad(arrtime, 4, '0'), '%H%M')::TIME, TIME '12:00') AS arrived_at
FROM ed
