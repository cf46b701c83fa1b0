-- A cast to or from the project's zone costs more than reading a value does, even where that zone is UTC.
CREATE TEMP MACRO from_wall_clock(clock) AS {{ "make_timestamptz(epoch_us(clock))" if is_utc else "clock::TIMESTAMPTZ" }};

CREATE TEMP MACRO wall_clock(moment) AS {{ "make_timestamp(epoch_us(moment))" if is_utc else "moment::TIMESTAMP" }};

-- Reading text. Each `read_` macro gives NULL for what it cannot read, and none guesses.

-- A spreadsheet is told to keep the zeros of 007 by ="007".
CREATE TEMP MACRO trimmed(text) AS regexp_replace(text, '^[\s\pZ]+|[\s\pZ]+$|^="(.*)"$', '\1', 'g');

-- Most values show by their first and last byte that they are neither padded nor a mark for "missing".
CREATE TEMP MACRO may_need_trimming(text) AS
    text[-1] NOT BETWEEN '!' AND '~' AND text[-1] IN (' ', chr(9), chr(160)) OR text < '$' OR text >= '=' AND (
        text < '>' OR text >= chr(127)
        -- N, \ and n start the marks, which are short unless padded.
        OR text >= 'N' AND ascii(text) IN (78, 92, 110) AND (strlen(text) <= 4 OR text[-1] NOT BETWEEN '!' AND '~')
    );

CREATE TEMP MACRO without_blanks(text) AS
    CASE
        WHEN may_need_trimming(text)
            THEN if(lower(trimmed(text)) IN ('', 'null', 'n/a', '#n/a', '\n'), NULL, trimmed(text))
        ELSE text
    END;

CREATE TEMP MACRO plain(text) AS trim(regexp_replace(lower(text), '[^\pL\pN]+', '_', 'g'), '_');

-- A code without regard to case or spacing. Unlike `plain`, it keeps -1 from 1, and reads 1.0 as 1.
CREATE TEMP MACRO code_key(text) AS
    if(regexp_full_match(text, '-?\d+(\.0+)?|[^\pL\pN]+'), regexp_replace(text, '(\d)\.0+$', '\1'), plain(text));

-- A value may list codes from general to specific, as in EMER|hospital. The longest start with a meaning wins.
CREATE TEMP MACRO meaning_of(text, meanings) AS
    coalesce(
        meanings[text],
        CASE WHEN text IS NOT NULL THEN list_filter(
            list_transform(
                range(len(string_split(text, '|')), 0, -1),
                lambda n: meanings[code_key(array_to_string(string_split(text, '|')[:n], '|'))]
            ),
            lambda meaning: meaning IS NOT NULL
        )[1] END
    );

-- The words of a disposition, without their code or the "with planned readmission" of UB-04's 81 to 95.
CREATE TEMP MACRO disposition_words(text) AS
    replace(plain(split_part(text, '|', -1)), '_', ' ')
        .regexp_replace('^\d+ | \d+$| ((with|w) )?(an? )?plan(ned)? (\w+ )*re ?adm\w*$', '', 'g');

-- The first pattern that fits decides. One without a value marks words that could be misread.
CREATE TEMP MACRO worded_disposition(text) AS
    list_transform([disposition_words(text)], lambda words: CASE
        {% for row in code_rows("disposition_wordings") %}
        WHEN regexp_matches(words, {{ row.pattern | literal }}) THEN {{ row.value | literal if row.value else "NULL" }}
        {% endfor %}
    END)[1];

-- What a format or project has `stated` comes before the usual wordings, and those come before UB-04's numbers.
CREATE TEMP MACRO read_disposition(text, meanings, stated) AS
    coalesce(meanings[text], CASE WHEN text IS NOT NULL THEN
        coalesce(meaning_of(text, stated), worded_disposition(text), meaning_of(text, meanings))
    END);

-- The codes in a cell such as "I11.0, I50.9". Any other text, such as a code with its title, stays whole.
CREATE TEMP MACRO pieces_of(text) AS
    list_filter(regexp_extract_all(text, '[^,;|/~&+\s\pZ\[\]{}"'']+'), lambda piece: upper(piece) NOT IN ('NULL', 'NA'));

CREATE TEMP MACRO codes_in(text) AS
    CASE
        WHEN regexp_full_match(text, '[\w.]+') THEN [text]
        WHEN list_bool_and(list_transform(
            pieces_of(text), lambda piece: regexp_full_match(piece, '[\w.]{3,18}') AND regexp_matches(piece, '\d')
        )) THEN pieces_of(text)
        ELSE [text]
    END;

-- The same for diagnoses, which may stand among words, as in "Heart failure [I50.9]". A dot or brackets must show
-- that the text has a code. ICD-10's with a dot may then stand anywhere, and others where an item or a bracket starts.
CREATE TEMP MACRO diagnosis_codes_in(text) AS
    CASE
        WHEN regexp_full_match(text, '[\w.]+') THEN [text]
        WHEN codes_in(text) = [text]
            AND regexp_matches(upper(text), '\b[A-Z]\d[0-9AB]\.\w{1,4}\b|(^|[(\[])\d{3}\.\d\d?\b|[(\[][A-Z]\d[0-9AB]\w{0,4}[)\]]')
            THEN list_transform(
                regexp_extract_all(
                    upper(text),
                    '\b[A-Z]\d[0-9AB]\.\w{1,4}\b|(?:^|[,;|~\n(\[])\s*(?:[A-Z]\d[0-9AB]\.?\w{0,4}|E?\d{3}\.\d\d?)\b'
                ),
                lambda found: regexp_extract(found, '\w[\w.]*')
            )
        ELSE codes_in(text)
    END;

CREATE TEMP MACRO read_text(text) AS text;

-- A column of whole numbers with gaps is often saved as 123.0, and Oracle's as 123.0000000000, which would match no 123.
-- An id such as 123.00 is left alone, since it may be a version or a line of 123.
CREATE TEMP MACRO read_id(text) AS
    CASE WHEN contains(text, '.0') THEN regexp_replace(text, '^(-?\d+)\.(0|0{4,})$', '\1') ELSE text END;

-- An id as it is staged, for a mapping to join on.
CREATE TEMP MACRO as_id(text) AS read_id(nullif(without_blanks(text), 'NA'));

CREATE TEMP MACRO is_rounded_id(text) AS
    CASE WHEN contains(text, '+') THEN regexp_full_match(text, '\d([.,]\d+)?[Ee]\+\d+') ELSE false END;

CREATE TEMP MACRO read_numeral(text) AS text;

-- The shape of 2024-03-04 20:05:00, which spares most values a regular expression.
CREATE TEMP MACRO is_usual_time(text, ending := '') AS text LIKE '____-__-_____:__:__' || ending;

-- A cast alone would read 03/04/20 as the year 3, "infinity" as a time, and EST as the same in summer.
CREATE TEMP MACRO is_iso_time(text) AS
    CASE
        WHEN is_usual_time(text) THEN true
        ELSE regexp_full_match(text, '\d{4}-\d\d?-\d\d?([ T]\d\d?:\d\d(:\d\d(\.\d+)?)?(Z|[-+]\d\d(:?\d\d)?)?)?')
    END;

-- Without an offset, a time is in the project's zone, and is the later one if it occurs twice.
CREATE TEMP MACRO read_time(text) AS
    CASE
        WHEN is_usual_time(text) THEN from_wall_clock(try_cast(text AS TIMESTAMP))
        WHEN is_usual_time(text, ending := 'Z') THEN make_timestamptz(epoch_us(try_cast(text AS TIMESTAMP)))
        WHEN is_iso_time(text) THEN try_cast(text AS TIMESTAMPTZ)
    END;

CREATE TEMP MACRO read_date(text) AS CASE WHEN is_iso_time(text) THEN try_cast(text AS TIMESTAMP)::DATE END;

CREATE TEMP MACRO utc_clock(moment) AS make_timestamp(epoch_us(moment));

CREATE TEMP MACRO is_utc_midnight(moment) AS epoch_us(moment) % 86_400_000_000 = 0;

-- For a column of dates that were saved as midnight UTC, which west of Greenwich is the evening before.
CREATE TEMP MACRO read_utc_date(text) AS
    CASE
        WHEN regexp_matches(text, ':\d\d(\.\d+)?[-+Z]') AND is_utc_midnight(read_time(text))
            THEN from_wall_clock(utc_clock(read_time(text)))
        ELSE read_time(text)
    END;

-- The first days of .NET, SQL Server, MUMPS and spreadsheets, which they write for an empty date.
CREATE TEMP MACRO is_day_zero(day) AS
    day IN (
        DATE '0001-01-01', DATE '1753-01-01', DATE '1840-12-31', DATE '1899-12-30', DATE '1899-12-31', DATE '1900-01-01'
    );

-- A Parquet file's times are shown in the project's zone, so the day in UTC counts too.
CREATE TEMP MACRO is_placeholder(text) AS
    CASE
        WHEN text >= '1901' AND text < '4' THEN false
        WHEN regexp_matches(text, '^([4-9]\d{3}|10000)-\d\d?-\d') THEN true
        WHEN regexp_matches(text, '^\d{4}-') THEN coalesce(
            is_day_zero(try_cast(text AS TIMESTAMP)::DATE) OR is_day_zero(utc_clock(try_cast(text AS TIMESTAMPTZ))::DATE),
            false
        )
        ELSE false
    END;

CREATE TEMP MACRO read_flag(text) AS
    CASE
        WHEN lower(text) IN ('true', 't', 'yes', 'y', '1', '1.0') THEN true
        WHEN lower(text) IN ('false', 'f', 'no', 'n', '0', '0.0') THEN false
    END;

-- Models take 32-bit numbers. The bound also keeps out "nan" and "inf".
CREATE TEMP MACRO read_number(text) AS
    CASE WHEN abs(try_cast(text AS DOUBLE)) < 1e30 AND NOT contains(text, '_') THEN try_cast(text AS DOUBLE) END;

CREATE TEMP MACRO read_fact(text) AS read_number(rtrim(text, '% '));

-- Such as 1,5 or 1 234, which only the rest of their column can explain.
CREATE TEMP MACRO is_respelled_number(text) AS regexp_matches(text, '[−,]\d|\d[''’\pZ]\d{3}|\d\.\d{3}\.\d|\p{Sc}|\d%|\.\d+[-)]');

-- A cast alone would round 4.6 to 5.
CREATE TEMP MACRO read_whole(text, low, high) AS
    CASE WHEN read_number(text) BETWEEN low AND high AND read_number(text) % 1 = 0 THEN read_number(text)::INTEGER END;

CREATE TEMP MACRO read_rank(text) AS read_whole(text, 1, 9999);

CREATE TEMP MACRO read_acuity(text) AS read_whole(text, 1, 5);

-- Case, spacing and common abbreviations must not split a complaint.
CREATE TEMP MACRO plain_complaint(text) AS
    plain(array_to_string(
        list_transform(
            regexp_split_to_array(lower(text), '[^\pL\pN/]+'),
            lambda word: coalesce(MAP {
                {% for row in code_rows("abbreviations") %}{{ row.abbreviation | literal }}: {{ row.meaning | literal }}, {% endfor %}
            }[word], word)
        ),
        ' '
    ));

-- Time. Hours are elapsed hours; days are calendar days in the project's zone.

CREATE TEMP MACRO hours_between(earlier, later) AS (epoch_us(later) - epoch_us(earlier)) / 3.6e9;

CREATE TEMP MACRO hours_after(moment, hours) AS make_timestamptz(epoch_us(moment) + (hours * 3.6e9)::BIGINT);

CREATE TEMP MACRO end_of_day(day) AS make_timestamptz(epoch_us((day + 1)::TIMESTAMPTZ) - 1);

-- A number for each day in UTC, by which a join meets only the rows that are near in time.
CREATE TEMP MACRO day_key(moment) AS epoch_us(moment) // 86_400_000_000;

CREATE TEMP MACRO day_keys(one, other) AS generate_series(day_key(least(one, other)), day_key(greatest(one, other)));

-- Every zone's offset is a multiple of 15 minutes, which spares most rows the conversion.
CREATE TEMP MACRO is_midnight(moment) AS
    CASE WHEN epoch_us(moment) % 900000000 = 0 THEN wall_clock(moment)::TIME = TIME '00:00' ELSE false END;

-- One number that sorts by time, then by a value of four decimals that is under 50 million, as every measure is.
-- Comparing pairs is several times slower.
CREATE TEMP MACRO in_order(moment, value) AS epoch_us(moment)::HUGEINT * 1_000_000_000_000 + (value * 1e4)::BIGINT;

-- Few facts need their encounter's end to tell when they were known, and a join skips those without a key.
CREATE TEMP MACRO if_untimed(own_time, encounter_id) AS
    CASE WHEN own_time IS NULL OR is_midnight(own_time) THEN encounter_id END;

-- When a fact became known: at its own time, else when its encounter closed. A date without a time
-- could be any hour, so it counts as the last one: of the encounter if that closed on the day, else of the day.
CREATE TEMP MACRO known_at(own_time, closed_at) AS
    CASE
        WHEN own_time IS NULL THEN closed_at
        WHEN NOT is_midnight(own_time) THEN own_time
        WHEN closed_at::DATE = own_time::DATE THEN closed_at
        ELSE end_of_day(own_time::DATE)
    END;
