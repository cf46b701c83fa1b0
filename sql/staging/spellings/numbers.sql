-- Each text as a number, read with a decimal point (`first`) and with a decimal comma (`second`).
WITH tidied AS (
    SELECT
        *,
        if(
            regexp_full_match(bare, '[-−+]?\d{1,3}([''’\pZ]\d{3})+([.,]\d+)?'),
            regexp_replace(bare, '[''’\pZ]', '', 'g'),
            bare
        ).replace('−', '-') AS tidy
    FROM ({% include "staging/spellings/texts.sql" %})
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
