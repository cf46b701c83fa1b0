CASE
    WHEN strlen(text) > 2 * {{ limit }} THEN strlen(text) - strlen(text.replace('[', '').replace('{', '')) > {{ limit }}
    ELSE false
END
