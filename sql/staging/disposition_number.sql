-- Whether a disposition is a number with a leading zero, which only UB-04 writes, or one that nothing explains.
-- UB-04's 5 is a transfer and HCUP's a nursing facility, so such a number is not taken for either.
CASE
    WHEN false THEN ''
    {% if "disposition" in present and not is_ub04 %}
    WHEN _text_disposition >= ':' THEN NULL
    -- OMOP's concept comes first, as in 8536|01.
    WHEN regexp_matches(_text_disposition, '^(\d+\|)?0\d($|[^\d.])') THEN 'padded'
    -- In a format with codes of its own, a long number is one of its concepts.
    WHEN regexp_matches(_text_disposition, '^\d{{ "{1,3}" if has_own_codes else "+" }}(\.0+)?($|\|)')
        AND coalesce(meaning_of(_text_disposition, $stated_dispositions::MAP(VARCHAR, VARCHAR)), worded_disposition(_text_disposition)) IS NULL
        THEN 'bare'
    {% endif %}
END
