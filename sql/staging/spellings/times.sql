-- Each text as an ISO time, read month-first (`first`) and day-first (`second`). Most spellings give one answer.
WITH texts AS (
    {% include "staging/spellings/texts.sql" %}

),

sizes AS (
    SELECT name, sum(rows) AS rows_in_column FROM texts WHERE bare IS NOT NULL GROUP BY name
),

tidied AS (
    SELECT
        *,
        regexp_full_match(bare, '(\d{5}|2[3-9]\d\d|[3-9]\d{3})([.,]\d+)?') AS is_serial,
        lower(bare)
            .regexp_replace('[\s\pZ]+', ' ', 'g')
            .regexp_replace('^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ', '')
            .regexp_replace('(\d)(st|nd|rd|th)\b', '\1')
            .regexp_replace('^(\d{8})[t ]?(\d\d)(\d\d)(\d\d)', '\1 \2:\3:\4')
            .regexp_replace('^(\d{8})[t ]?(\d\d)(\d\d)', '\1 \2:\3')
            .regexp_replace('^(\d{4})(\d\d)(\d\d)(\.0$)?', '\1-\2-\3') AS tidy
    FROM texts
    JOIN sizes USING (name)
    -- One odd value must not make every standard one go through these patterns.
    WHERE read_date(bare) IS NULL
),

split AS (
    SELECT
        *,
        unnest(regexp_extract(
            tidy,
            '^(\d{1,4}|[a-z]{3,9})([-/., ]+\d\d?[-/., ]+|[-/. ]*[a-z]{3,9}[-/., ]*)(\d{1,4})'
            || '(?:(?:,? |t|:| at )(\d\d?)[:.](\d\d)(?:[:.](\d\d)(?:[.,:](\d+))?)?'
            || ' ?(?:([ap])\.?m\.?)? ?(z|utc|gmt|[-+]\d\d(?::?\d\d)?)?)?$',
            ['one', 'two', 'three', 'hours', 'minutes', 'seconds', 'fraction', 'half', 'zone']
        ))
    FROM tidied
),

parts AS (
    SELECT
        *,
        ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'] AS months,
        list_position(months, left(one, 3)) AS leading_month,
        list_position(months, left(trim(two, '-/., '), 3)) AS middle_month,
        coalesce(middle_month::VARCHAR, trim(two, '-/., ')) AS middle,
        len(one) <> 4 AND len(three) = 2 OR leading_month IS NOT NULL AND len(three) = 2 AS has_short_year,
        -- As POSIX reads two digits. A birth date with only two is refused.
        CASE len(three) WHEN 4 THEN three WHEN 2 THEN if(three < '69', '20', '19') || three END AS full_year,
        CASE
            WHEN hours = '' THEN ''
            WHEN half <> '' AND hours::INTEGER > 12 AND half = 'a' THEN NULL
            ELSE ' ' || if(half = '', hours::INTEGER, hours::INTEGER % 12 + if(half = 'p', 12, 0))
                || ':' || minutes || ':' || if(seconds = '', '00', seconds) || if(fraction = '', '', '.' || fraction)
                || if(zone IN ('z', 'utc', 'gmt'), 'Z', zone)
        END AS clock,
        CASE
            -- A spreadsheet's count of days. A stray number in a column of dates is not one.
            WHEN is_serial THEN if(
                2 * sum(rows) FILTER (is_serial) OVER (PARTITION BY name) > rows_in_column,
                (TIMESTAMP '1899-12-30' + to_seconds(round(replace(bare, ',', '.')::DOUBLE * 86400)))::VARCHAR,
                NULL
            )
            WHEN leading_month IS NOT NULL THEN full_year || '-' || leading_month || '-' || middle || clock
            WHEN len(one) = 4 THEN one || '-' || middle || '-' || three || clock
            WHEN middle_month IS NOT NULL THEN full_year || '-' || middle || '-' || one || clock
        END AS settled
    FROM split
),

readings AS (
    SELECT
        *,
        coalesce(settled, full_year || '-' || lpad(one, 2, '0') || '-' || lpad(middle, 2, '0') || clock) AS month_first,
        coalesce(settled, full_year || '-' || lpad(middle, 2, '0') || '-' || lpad(one, 2, '0') || clock) AS day_first
    FROM parts
    WHERE settled IS NOT NULL OR len(one) <= 2
)

SELECT
    name,
    text,
    rows,
    if(read_date(month_first) IS NOT NULL, month_first, NULL) AS first,
    if(read_date(day_first) IS NOT NULL, day_first, NULL) AS second,
    has_short_year
FROM readings
