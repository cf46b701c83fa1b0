-- Each text as an ISO time, read month-first (`first`) and day-first (`second`). Most spellings give one answer.
{% macro day_in(order) %}
CASE
    -- %Y would read 24 as the year 24. %y reads two digits as POSIX does; a birth date with only two is refused.
    WHEN NOT has_short_year THEN try_strptime(day, ['{{ order }} %Y', '%d %b %Y', '%b %d %Y', '%Y %m %d', '%Y %b %d'])
    WHEN regexp_matches(day, ' \d\d$') THEN try_strptime(day, ['{{ order }} %y', '%d %b %y', '%b %d %y'])
END::DATE
{%- endmacro %}
WITH texts AS (
    SELECT
        *,
        regexp_full_match(bare, '(\d{5}|2[3-9]\d\d|[3-9]\d{3}|2958465)([.,]\d+)?') AS may_be_serial,
        -- A spreadsheet's count of days. A stray number in a column of dates is not one.
        may_be_serial AND 2 * sum(rows) FILTER (may_be_serial) OVER same_column > sum(rows) OVER same_column AS is_serial
    FROM ({% include "staging/spellings/texts.sql" %})
    WHERE bare IS NOT NULL
    WINDOW same_column AS (PARTITION BY name)
),

-- Day, clock and zone are told apart, so that the formats need not list every combination of them.
split AS (
    SELECT
        name,
        text,
        rows,
        unnest(regexp_extract(
            if(
                is_serial,
                (TIMESTAMP '1899-12-30' + to_seconds(round(replace(bare, ',', '.')::DOUBLE * 86400)))::VARCHAR
                    .replace(' 00:00:00', ''),
                lower(bare)
                    .regexp_replace('[\s\pZ]+', ' ', 'g')
                    .regexp_replace('^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ', '')
                    .regexp_replace('^(?:(\d{8})[t ]?|(\d+[-/]\d+[-/]\d+) )(\d\d)(\d\d)(\d\d)?', '\1\2 \3:\4:\5')
                    .regexp_replace('^(\d{4})(\d\d)(\d\d)(\.0$)?', '\1-\2-\3')
            ),
            '^(.*?\d)(?:(?:,? |t|:| at )(\d\d?[:.]\d\d(?:[:.]\d\d)?)(?:[.,:](\d*))? ?(?:([ap])\.?m\.?)?'
            || ' ?(?:(z|utc|gmt)|([-+]\d\d(?::?\d\d)?))?)?$',
            ['written_day', 'written_clock', 'fraction', 'half', 'utc', 'utc_offset']
        ))
    FROM texts
    -- One odd value must not make every standard one go through these patterns.
    WHERE NOT is_iso_time(bare)
),

tidied AS (
    SELECT
        *,
        written_day
            .regexp_replace('(\d)(st|nd|rd|th)\b', '\1')
            .regexp_replace('([a-z]{3})[a-z]*', ' \1 ')
            .regexp_replace('[-/., ]+', ' ', 'g')
            .trim() AS day,
        NOT regexp_matches(day, '\d{4}') AS has_short_year,
        -- In 20:05 PM and 0:05 AM, the half of the day adds nothing.
        (replace(written_clock, '.', ':') || if(half = '', '', ' ' || half || 'm'))
            .regexp_replace('^((?:1[3-9]|2\d):.*) pm$|^(00?:.*) am$', '\1\2') AS clock
    FROM split
),

parsed AS (
    SELECT
        *,
        {{ day_in("%m %d") }} AS month_first,
        {{ day_in("%d %m") }} AS day_first,
        CASE
            WHEN clock = '' THEN ''
            WHEN clock IN ('24:00', '24:00:00') THEN ' 24:00:00'
            ELSE strftime(try_strptime(clock, ['%H:%M', '%H:%M:%S', '%I:%M %p', '%I:%M:%S %p']), ' %H:%M:%S')
        END || if(fraction = '', '', '.' || fraction) || if(utc = '', utc_offset, 'Z') AS time_of_day,
        -- A placeholder such as 12/31/9999 is often typed into a query, so it says nothing of the other dates' order.
        coalesce(month_first, day_first) AS any_day,
        year(any_day) >= 4000 OR any_day IN ('1840-12-31', '1899-12-30', '1899-12-31') AS is_placeholder
    FROM tidied
)

SELECT
    name,
    text,
    rows,
    if(is_placeholder, any_day, month_first) || time_of_day AS first,
    if(is_placeholder, any_day, day_first) || time_of_day AS second,
    has_short_year
FROM parsed
