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

-- Resources of different types may share an id.
CREATE TEMP MACRO id_of(type, reference) AS
    CASE
        WHEN NOT regexp_matches(reference, '(^|/)[A-Z][A-Za-z]+/[^/]+(/_history/[^/]+)?$') OR contains(reference, type || '/')
            THEN id_in(reference)
    END;

CREATE TEMP MACRO linked_patients(links, link_type) AS
    list_transform(
        list_filter(links, lambda link: link.type = link_type AND NOT contains(link.other.reference, '?')),
        lambda link: id_of('Patient', link.other.reference)
    );

-- Codings have no order, so each is picked by its system's address or OID, and lists of them are sorted.

CREATE TEMP MACRO codings_in(codings, systems) AS
    list_sort(list_filter(codings, lambda coding: coding.code IS NOT NULL AND regexp_matches(coding.system, systems, 'i')));

CREATE TEMP MACRO coding_in(codings, systems) AS codings_in(codings, systems)[1];

-- Where no system is known: the coding that the user chose, else any but a mark for "not known".
CREATE TEMP MACRO local_coding(codings) AS
    list_sort(list_transform(
        list_filter(codings, lambda coding: NOT regexp_matches(coalesce(coding.system, ''), 'NullFlavor|data-absent-reason')),
        lambda coding: {'is_passed_over': coding.userSelected IS NOT true, 'coding': coding}
    ))[1].coding;

CREATE TEMP MACRO best_coding(codings, systems) AS
    if(len(codings) = 1 AND regexp_matches(codings[1].system, systems, 'i'), codings[1], coalesce(
        coding_in(codings, systems), local_coding(codings)
    ));

-- Some servers leave out the system of FHIR's own codes.
CREATE TEMP MACRO standard_code(codings, systems) AS
    coalesce(coding_in(codings, systems).code, list_min(list_transform(
        list_filter(codings, lambda coding: coding.system IS NULL), lambda coding: coding.code
    )));

CREATE TEMP MACRO words_of(concept, systems) AS
    coalesce(concept.text, best_coding(concept.coding, systems).display, best_coding(concept.coding, systems).code);

CREATE TEMP MACRO icd10() AS 'icd-?10|113883\.6\.(3|4|90)$';

CREATE TEMP MACRO icd9() AS 'icd-?9|113883\.6\.(2|42|103|104)$';

CREATE TEMP MACRO snomed() AS 'snomed|113883\.6\.96$';

CREATE TEMP MACRO loinc() AS 'loinc|113883\.6\.1$';

CREATE TEMP MACRO rxnorm() AS 'rxnorm|113883\.6\.88$';

CREATE TEMP MACRO cpt() AS '/cpt$|hcpcs|113883\.6\.(12|14|285)$';

CREATE TEMP MACRO system_named(address) AS
    CASE
        WHEN regexp_matches(address, icd10(), 'i') THEN 'icd10'
        WHEN regexp_matches(address, icd9(), 'i') THEN 'icd9'
        WHEN regexp_matches(address, snomed(), 'i') THEN 'snomed'
        ELSE address
    END;

-- Studies list ICD codes, and one condition may need several.
CREATE TEMP MACRO diagnoses_in(codings) AS
    coalesce(
        nullif(codings_in(codings, icd10() || '|' || icd9()), []),
        nullif(codings_in(codings, snomed()), []),
        [local_coding(codings)]
    );

-- A vital sign often has several LOINC codes, one of them only "vital signs". Staging takes the one that it knows.
CREATE TEMP MACRO measure_in(codings) AS
    CASE
        WHEN len(codings) = 1 THEN codings[1].code
        ELSE coalesce(
            nullif(array_to_string(list_transform(codings_in(codings, loinc()), lambda coding: coding.code), '|'), ''),
            local_coding(codings).code
        )
    END;

-- US Core's race or ethnicity: its OMB categories, else its text.
CREATE TEMP MACRO us_core(extensions, name) AS
    list_transform(list_filter(extensions, lambda each: suffix(each.url, 'us-core-' || name)), lambda stated: coalesce(
        nullif(array_to_string(list_sort(list_transform(
            list_filter(stated.extension, lambda part: part.url = 'ombCategory'),
            lambda part: coalesce(part.valueCoding.display, part.valueCoding.code)
        )), ', '), ''),
        list_filter(stated.extension, lambda part: part.url = 'text')[1].valueString
    ))[1];

-- HL7's codes for a vendor's words. Only whole names count: "Inpatient Rehab" is no acute stay.

CREATE TEMP MACRO class_named(words) AS
    CASE
        WHEN plain(words) IN ('emergency', 'emergency_room', 'emergency_department') THEN 'EMER'
        WHEN plain(words) IN ('inpatient', 'inpatient_encounter', 'surgery_admit') THEN 'IMP'
        WHEN plain(words) IN ('observation', 'observation_encounter') THEN 'OBSENC'
        WHEN plain(words) IN (
            'outpatient', 'ambulatory', 'hospital_outpatient_surgery', 'day_surgery', 'appointment', 'support_op_encounter'
        ) THEN 'AMB'
    END;

CREATE TEMP MACRO priority_named(words) AS
    CASE
        WHEN regexp_full_match(plain(words), '(routine_)?elective(_admission)?|scheduled|planned') THEN 'EL'
        WHEN regexp_full_match(plain(words), '(emergency|emergent|trauma)(_admission|_center)?') THEN 'EM'
        WHEN regexp_full_match(plain(words), '(urgent|non_?elective|unplanned)(_admission)?') THEN 'UR'
    END;

-- A time may be only a year or a month.

CREATE TEMP MACRO is_partial(text) AS strlen(text) IN (4, 7) AND regexp_full_match(text, '\d{4}(-(0[1-9]|1[0-2]))?');

CREATE TEMP MACRO whole_time(text) AS if(is_partial(text), NULL, text);

-- The last day that it can mean, so that nothing counts as known too early.
CREATE TEMP MACRO latest_time(text) AS
    CASE
        WHEN NOT is_partial(text) THEN text
        WHEN prefix(current_date::VARCHAR, text) THEN current_date::VARCHAR
        ELSE last_day(try_cast(left(text || '-12', 7) || '-01' AS DATE))::VARCHAR
    END;

-- An event's encounter dates it better than a year or a month does.
CREATE TEMP MACRO event_time(text, encounter_id) AS if(encounter_id IS NULL, latest_time(text), whole_time(text));
