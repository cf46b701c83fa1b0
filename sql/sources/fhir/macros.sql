-- The id in Patient/1, in an absolute address, in either with /_history/2, or in urn:uuid:1.
CREATE TEMP MACRO id_in(reference) AS
    CASE
        WHEN contains(reference, '/_history/') THEN split_part(reference, '/', -3)
        WHEN prefix(reference, 'urn:uuid:') THEN reference[10:]
        ELSE parse_filename(reference, 'forward_slash')
    END;

-- A link by identifier, conditional or logical, names no id. Staging counts the mark that it gets.
CREATE TEMP MACRO linked_id(link) AS
    CASE
        WHEN contains(link.reference, '?') OR (link.reference IS NULL AND link.identifier IS NOT NULL) THEN '?identifier'
        ELSE id_in(link.reference)
    END;

-- The first of a list of codings whose system's address matches.
CREATE TEMP MACRO coding_in(codings, pattern) AS
    list_filter(codings, lambda coding: regexp_matches(coding.system, pattern))[1];

CREATE TEMP MACRO loinc_or_first(codings) AS
    CASE
        WHEN len(codings) = 1 THEN codings[1].code
        ELSE coalesce(coding_in(codings, 'loinc').code, codings[1].code)
    END;

-- Studies list ICD codes, so those come first.
CREATE TEMP MACRO diagnosis_in(codings) AS
    coalesce(
        coding_in(codings, 'icd-?(9|10)|113883\.6\.(90|103)$'), coding_in(codings, 'snomed|113883\.6\.96$'), codings[1]
    );

CREATE TEMP MACRO system_named(address) AS
    CASE
        WHEN regexp_matches(address, 'icd-?10|113883\.6\.90$') THEN 'icd10'
        WHEN regexp_matches(address, 'icd-?9|113883\.6\.103$') THEN 'icd9'
        WHEN regexp_matches(address, 'snomed|113883\.6\.96$') THEN 'snomed'
        ELSE address
    END;

-- A time may be only a year or a month, which says too little. Its encounter then dates the event.
CREATE TEMP MACRO whole_time(text) AS if(strlen(text) >= 10, text, NULL);
