-- Each text as a number, read with a decimal point (`first`) and with a decimal comma (`second`).
WITH unsigned AS (
    -- Signs of currency and percent go. Accounts write a negative amount as (1.50) or 1.50-.
    SELECT * REPLACE (
        regexp_replace(bare, ' ?\p{Sc} ?| ?%$', '', 'g')
            .regexp_replace('^\(([\d.,]+[.,]\d+)\)$|^([\d.,]+[.,]\d+)-$', '-\1\2') AS bare
    )
    FROM ({% include "staging/spellings/texts.sql" %})
),

tidied AS (
    SELECT
        *,
        if(
            regexp_full_match(bare, '[-−+]?\d{1,3}([''’\pZ]\d{3})+([.,]\d+)?'),
            regexp_replace(bare, '[''’\pZ]', '', 'g'),
            bare
        ).replace('−', '-') AS tidy
    FROM unsigned
    WHERE regexp_matches(bare, '\d')
)

SELECT
    name,
    text,
    rows,
    CASE WHEN regexp_full_match(tidy, '[-+]?([1-9]\d{0,2}(,\d{3})+|\d*)(\.\d+)?([Ee][-+]?\d+)?')
        THEN replace(tidy, ',', '')
    END AS first,
    CASE WHEN regexp_full_match(tidy, '[-+]?([1-9]\d{0,2}(\.\d{3})+|\d*)(,\d+)?([Ee][-+]?\d+)?')
        THEN replace(replace(tidy, '.', ''), ',', '.')
    END AS second,
    false AS has_short_year
FROM tidied
