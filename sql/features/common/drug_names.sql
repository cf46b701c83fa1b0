{# A drug's name without its dose, form and route: "Furosemide 40 MG Oral Tablet" is `furosemide`.
   Salts, brands and the parts of a combination stay. A code, such as 4603 or "MED 17", stays whole. #}
{% macro drug_name(name) %}
{% set words = code_rows("drug_words") %}
{% set units = words | selectattr("kind", "eq", "unit") | map(attribute="word") | join("|") %}
{% set forms = words | rejectattr("kind", "eq", "unit") | map(attribute="word") | join("|") %}
coalesce(
    CASE WHEN NOT regexp_matches(
        lower({{ name }}), '^(?:(?:drug|med|code|item|rx|erx|rxnorm|rxcui|ndc)[^\pL\pN]+\d|medication[^\pL\pN]\S*\d)'
    ) THEN nullif(plain(
        lower({{ name }})
            -- Brackets after a name hold a brand or a remark, and may be cut off.
            .regexp_replace('(\pL.*?)[(\[].*?(?:[)\]]|$)', '\1 ', 'g')
            -- Each word has a space of its own on both sides, so that neighbours can both match.
            .regexp_replace('[^\pL\pN]+|^|$', '  ', 'g')
            -- The number in a vitamin's or a factor's name is no dose.
            .regexp_replace(' (vitamin +[a-z]|factor|omega|peg|glycol) +(\d+) ', ' \1_\2 ', 'g')
            .regexp_replace('(\pL\pL\pL)\d+(?:{{ units }}) ', '\1 ', 'g')
            .regexp_replace(' \d+(?: *(?:{{ units }}|{{ forms }})(?: +(?:{{ units }}))*)? ', ' ', 'g')
            .regexp_replace(' (?:{{ forms }}) ', ' ', 'g')
    ), '') END,
    plain({{ name }})
)
{% endmacro %}
