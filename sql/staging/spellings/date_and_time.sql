-- `date_and_time(day, clock)` joins a date and a time of day from two columns into one text, for mappings to use.

-- Spreadsheets and databases that have no type for a time of day put it on their first day.
CREATE OR REPLACE TEMP MACRO without_placeholder_day(text) AS
    regexp_replace(
        without_blanks(text),
        '(?i)^(?:(?:0001|1753|1840|1899|1900|1904|1970)[-/]\d\d?[-/]\d\d?'
        || '|\w{1,3}[-/. ]?\w{1,3}[-/. ]?(?:0001|1753|1840|1899|1900|1904|1970)|12/3[01]/99|0?1/0?[01]/00|0 days)(?:[ T:]+|$)',
        ''
    );

-- 610 is 06:10, or 00:06:10 in a column of six digits. A spreadsheet's 0.25 is a quarter of the day.
CREATE OR REPLACE TEMP MACRO with_colons(clock, digits) AS
    CASE
        WHEN regexp_full_match(clock, '\d+')
            THEN lpad(clock, greatest(digits, len(clock))::INTEGER, '0')
                .regexp_replace('^(\d\d)(\d\d)$', '\1:\2')
                .regexp_replace('^(\d\d)(\d\d)(\d\d)$', '\1:\2:\3')
        WHEN regexp_full_match(clock, '0[.,](\d|\d{3,}|25|75)|\d[.,]\d+[Ee]-\d+')
            THEN (TIME '00:00' + to_seconds(least(round(replace(clock, ',', '.')::DOUBLE * 86400), 86399)))::VARCHAR
        ELSE clock
    END;

CREATE OR REPLACE TEMP MACRO is_time_of_day(clock) AS
    regexp_full_match(
        clock, '(?i)([01]?\d|2[0-4])[:.][0-5]\d([:.][0-5]\d([.,:]\d+)?)? ?([ap]\.?m\.?)? ?(z|utc|[-+]\d\d(:?\d\d)?)?'
    );

CREATE OR REPLACE TEMP MACRO without_time_of_day(day) AS
    CASE
        WHEN regexp_full_match(day, '\d{5}') THEN (DATE '1899-12-30' + day::INTEGER)::VARCHAR
        -- A date that was stored as midnight UTC shows as the evening before in the Americas.
        WHEN regexp_matches(day, ':\d\d[-+]\d\d(:\d\d)?$') AND epoch(try_cast(day AS TIMESTAMPTZ)) % 86400 = 0
            THEN make_timestamp(epoch_us(try_cast(day AS TIMESTAMPTZ)))::DATE::VARCHAR
        ELSE regexp_replace(day, '[ T:]+\d\d?(:\d\d|\.\d\d\.\d\d[. ]).*$', '')
    END;

-- A list of one value names it, so that it is worked out once.
CREATE OR REPLACE TEMP MACRO time_of_day(text, digits) AS
    list_transform(
        [without_placeholder_day(text).regexp_replace('^(\d+)\.0$|^NA$', '\1')],
        lambda clock: with_colons(nullif(clock, ''), digits)
    )[1];

CREATE OR REPLACE TEMP MACRO date_and_time(day, clock, digits := 4) AS
    list_transform(
        [{'date': read_id(nullif(without_blanks(day::VARCHAR), 'NA')), 'time': time_of_day(clock::VARCHAR, digits)}],
        lambda given: CASE
            WHEN given.time IS NULL THEN without_time_of_day(given.date)
            WHEN is_time_of_day(given.time) THEN without_time_of_day(given.date) || ' ' || given.time
            -- It has a date of its own, or else is counted as unreadable.
            ELSE clock::VARCHAR
        END
    )[1];
