-- One row per text that a user gave for a factor, with the value that staging and the features make of it.
-- A text that has no `value` and is not blank is one that the factor's `rule` can't read.
{% from "scoring/blanks.sql" import unless_blank %}
{% from "features/common/code_forms.sql" import diagnosis_category, procedure_code %}
{% from "features/common/drug_names.sql" import drug_name %}
WITH cleaned AS (
    SELECT given, {{ unless_blank("given") }} AS written
    FROM unnest($texts::VARCHAR[]) AS texts (given)
),

translated AS (
    SELECT
        given,
        written,
        meaning_of(written, $stated::MAP(VARCHAR, VARCHAR)) AS stated,
        nullif(coalesce(stated, written), '') AS text,
        -- A level may be given by its value or its words, in any case.
        coalesce(
            ($levels::MAP(VARCHAR, VARCHAR))[lower(text)],
            ($levels::MAP(VARCHAR, VARCHAR))[regexp_replace(lower(text), '\.0+$', '')]
        ) AS level
    FROM cleaned
),

{% if rule in ("diagnosis", "procedure") %}
{% include "scoring/codes.sql" %}

{% endif %}
read AS (
    SELECT
        given,
        text,
        coalesce(level,
            {% if rule == "diagnosis" %}
            -- Of several codes in one text, all but the first would be cut off.
            CASE WHEN coalesce(system, usual_system) IS NOT NULL AND regexp_full_match(code, '\w+')
                THEN {{ diagnosis_category("(coalesce(system, usual_system) || ':' || code)") }}
            END
            {% elif rule == "procedure" %}
            coalesce(
                if(system IS NULL, ($procedures::MAP(VARCHAR, VARCHAR))[{{ procedure_code("NULL", "code") }}], NULL),
                {{ procedure_code("system", "code") }}
            )
            {% elif rule == "disposition" %}
            read_disposition(written, $meanings, $stated::MAP(VARCHAR, VARCHAR))
            {% elif rule == "value_set" %}
            meaning_of(written, $meanings)
            {% elif rule == "complaint" %}
            plain_complaint(text)
            {% elif rule == "document" %}
            plain(split_part(text, '>=', 1)) || '>=' || coalesce(trim(string_split(text, '>=')[2]), '1')
            {% elif rule == "drug" %}
            coalesce(($levels::MAP(VARCHAR, VARCHAR))[plain(text)], {{ drug_name("text") }})
            {% elif rule == "plain" %}
            plain(text)
            {% elif rule == "prepared" %}
            -- In a column of numbers that are categories, the features write 15451.0 as 15451.
            CASE
                WHEN list_bool_and(list_transform(
                    map_values($levels::MAP(VARCHAR, VARCHAR)),
                    lambda known: read_number(known) IS NOT NULL AND NOT regexp_matches(known, '\.0+$')
                )) THEN regexp_replace(lower(text), '\.0+$', '')
                ELSE lower(regexp_replace(nfc_normalize(text), '\s+', ' ', 'g'))
            END
            {% elif rule == "flag" %}
            -- Where the extract's 1 means no, a 1 could be either.
            CASE WHEN (read_flag(written) <> read_flag(stated)) IS NOT true THEN text END
            {% else %}
            lower(text)
            {% endif %}
        ) AS meaning
    FROM {{ "coded" if rule in ("diagnosis", "procedure") else "translated" }}
)

SELECT
    given,
    text IS NULL {{ "OR meaning = ''" if rule in ("disposition", "value_set", "complaint") }} AS is_blank,
    CASE WHEN is_blank IS NOT true THEN meaning END AS value
FROM read
