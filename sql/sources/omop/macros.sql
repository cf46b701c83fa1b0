-- R, in which OHDSI's tools are written, saves an empty value as NA.
CREATE TEMP MACRO given(text) AS nullif(without_blanks(text), 'NA');

-- No matching concept, no information, and unknown.
CREATE TEMP MACRO concept_id(text) AS if(read_id(given(text)) IN ('0', '44814650', '44814653'), NULL, read_id(given(text)));

-- The model requires a date, and allows a time beside it.
CREATE TEMP MACRO time_or_date(moment, day) AS
    CASE
        WHEN moment >= '1901' AND moment < '4' THEN moment
        WHEN given(moment) IS NULL OR is_placeholder(moment) THEN coalesce(given(day), given(moment))
        ELSE moment
    END;

-- The kind of encounter that the format's and the project's `values` give a code.
CREATE TEMP MACRO kind_of(code) AS meaning_of(code, getvariable('kind_values')::MAP(VARCHAR, VARCHAR));

CREATE TEMP MACRO is_known_kind(code) AS kind_of(code) IS NOT NULL;

CREATE TEMP MACRO is_known_destination(code) AS
    meaning_of(code, getvariable('disposition_values')::MAP(VARCHAR, VARCHAR)) IS NOT NULL;

CREATE TEMP MACRO is_primary(status, type) AS
    -- Primary diagnosis, and primary discharge diagnosis.
    read_id(status) IN ('32902', '32903')
    -- Until 2020, the type said so: primary condition, and primary or first on an inpatient claim.
    OR read_id(type) IN ('44786627', '38000183', '38000184', '38000199', '38000200');

-- A source value is free text. Sites write I50.9, I509, ICD10CM:I50.9, "I50.9: Heart failure" and "Heart failure (I50.9)".

CREATE TEMP MACRO icd_prefix() AS '^ICD[-_ ]?(9|10)[-_ ]?(?:CM|PCS|PROC)?[:|_ ]+';

CREATE TEMP MACRO icd_version_in(text) AS 'ICD' || nullif(regexp_extract(upper(trim(text)), icd_prefix(), 1), '');

-- The first code, or list of codes, in such a text. A code in `plain_form` needs more than a space before any
-- words, or "T12 fracture" would have one.
CREATE TEMP MACRO icd_codes_in(text, sure_form, plain_form) AS
    nullif(regexp_extract(
        regexp_replace(upper(trim(text)), icd_prefix(), ''),
        ('^(?:SURE|PLAIN)(?:\s*[,;|/~]\s*(?:SURE|PLAIN)|\s+(?:SURE))*(?:$|\s*[:|^]|\s+-\s)|^(?:SURE)\s|[(\[](?:SURE)[)\]]$')
            .replace('SURE', sure_form).replace('PLAIN', plain_form)
    ).trim('()[]:|^- '), '');
