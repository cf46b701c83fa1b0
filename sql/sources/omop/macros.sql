CREATE TEMP MACRO concept_id(text) AS nullif(read_id(text), '0');

-- The kind of encounter that the format's and the project's `values` give a code.
CREATE TEMP MACRO kind_of(code) AS meaning_of(code, getvariable('kind_values')::MAP(VARCHAR, VARCHAR));

CREATE TEMP MACRO is_known_kind(code) AS kind_of(code) IS NOT NULL;

-- A source value is free text. Sites write I50.9, I509, ICD10CM:I50.9, "I50.9: Heart failure" and "Heart failure (I50.9)".

CREATE TEMP MACRO icd_prefix() AS '^ICD[-_ ]?(9|10)[-_ ]?(?:CM|PCS|PROC)?[:|_ ]+';

CREATE TEMP MACRO icd_version_in(text) AS 'ICD' || nullif(regexp_extract(upper(trim(text)), icd_prefix(), 1), '');

-- The first code, or list of codes, in such a text. A code in `plain_form` needs more than a space before any
-- words, or "T12 fracture" would have one.
CREATE TEMP MACRO icd_codes_in(text, sure_form, plain_form) AS
    nullif(regexp_extract(
        regexp_replace(upper(trim(text)), icd_prefix(), ''),
        ('^(?:SURE|PLAIN)(?:\s*[,;|]\s*(?:SURE|PLAIN))*(?:$|\s*[:|^]|\s+-\s)|^(?:SURE)\s|[(\[](?:SURE)[)\]]$')
            .replace('SURE', sure_form).replace('PLAIN', plain_form)
    ).trim('()[]:|^- '), '');
