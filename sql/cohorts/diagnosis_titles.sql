-- A title is that of a code's first four characters, or else of its first three.
CREATE OR REPLACE TEMP TABLE diagnosis_titles AS
SELECT system AS titled_system, code AS titled_code, title
FROM {{ codes("cms/diagnosis_titles") }};

CREATE OR REPLACE TEMP MACRO title_of_prefix(system, code, characters) AS (
    SELECT any_value(title)
    FROM diagnosis_titles
    WHERE titled_system = system AND titled_code = left(upper(replace(code, '.', '')), characters)
);

CREATE OR REPLACE TEMP MACRO diagnosis_title(system, code) AS
coalesce(title_of_prefix(system, code, 4), title_of_prefix(system, code, 3));
