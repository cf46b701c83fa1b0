-- Dates that a mapping works out from an age or a length of stay.

-- The youngest and the oldest that an age allows, in whole years: of 72, 72.5, 72 years, 90+, >89, 70-79, [70-80)
-- or 6 months.
CREATE OR REPLACE TEMP MACRO years_in(text) AS
    list_transform(
        [regexp_extract(
            lower(text),
            '^(>=?|≥|<|\[)? ?(\d{1,3})(?:[.,]\d+)?(?: ?(?:-|–|to) ?(\d{1,3}))? ?(?:\+|(\))|\]|y[a-z/. ]*|(m|w|d)[a-z]*|(?:and|or) o\w+)?$',
            ['sign', 'low', 'high', 'open', 'unit']
        )],
        lambda age: CASE
            WHEN age.low = '' THEN NULL
            WHEN age.unit <> '' THEN list_transform(
                [1, 2], lambda _: age.low::INTEGER // (CASE age.unit WHEN 'm' THEN 12 WHEN 'w' THEN 52 ELSE 365 END)
            )
            -- 999 stands for "not known".
            WHEN age.low::INTEGER > 125 THEN NULL
            WHEN age.high <> '' THEN [age.low::INTEGER, age.high::INTEGER - (age.open <> '')::INTEGER]
            WHEN age.sign = '<' THEN [0, greatest(age.low::INTEGER - 1, 0)]
            ELSE list_transform([1, 2], lambda _: age.low::INTEGER + (age.sign = '>')::INTEGER)
        END
    )[1];

CREATE OR REPLACE TEMP MACRO births_at(age, day) AS
    list_transform(
        [{'years': years_in(without_blanks(age)), 'day': day}],
        lambda given: {
            'first': (given.day - to_years(given.years[2] + 1))::DATE + 1,
            'last': (given.day - to_years(given.years[1]))::DATE
        }
    )[1];

-- A length that can't be read is passed on, so that its row is rejected and not taken for an open stay.
CREATE OR REPLACE TEMP MACRO days_after(days, day) AS
    CASE
        WHEN read_whole(without_blanks(days), 0, 36500) IS NOT NULL
            THEN (day + read_whole(without_blanks(days), 0, 36500))::VARCHAR
        ELSE 'days: ' || nullif(without_blanks(days), 'NA')
    END;
