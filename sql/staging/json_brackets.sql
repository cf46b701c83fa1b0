-- Of each line of JSON, the brackets that are outside its strings.
SELECT regexp_replace(text, '"(?:[^"\\]|\\.)*"|[^"\[\]{}]+|"', '', 'g') FROM ({{ lines }})
