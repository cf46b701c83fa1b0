-- A code may follow its system, as in icd10:R50 or ICD-10 R50.9, and come before its chapter in brackets.
parted AS (
    SELECT
        *,
        regexp_replace(text, '\s+\([^()]*\)$', '')
            .regexp_extract('^(?:([^:]*?)\s*:\s*|(.*\S)\s+)?(.*)$', ['before_colon', 'before_space', 'code']) AS parts,
        nullif(parts['before_colon'] || parts['before_space'], '') AS named_system
    FROM translated
),

{% if rule == "procedure" %}
coded AS (
    SELECT *, named_system AS system, parts['code'] AS code FROM parted
),
{% else %}
judged AS (
    SELECT
        given,
        text,
        level,
        meaning_of(named_system, $systems) AS system,
        -- Without a known system in front, the whole text has to be a code.
        if(system IS NULL AND named_system IS NOT NULL, text, parts['code']) AS code,
        -- Some V and E codes are in both ICD-9 and ICD-10. A model that knows only one of these settles it.
        CASE WHEN regexp_full_match(code, '(?i)[EV]\d\d[\w.]{0,5}') THEN $only_system::VARCHAR END AS usual_system,
        NULL::INTEGER AS rank,
        '' AS _notes
    FROM parted
),

coded AS (
    {% include "staging/refine/diagnoses.sql" %}

),
{% endif %}
