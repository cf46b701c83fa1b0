-- What to add to the record of deletions: the ids that are newly deleted, and those that are back.
SELECT *, true AS is_deleted FROM (FROM deleted EXCEPT FROM remembered)
UNION ALL
SELECT *, false FROM (FROM remembered EXCEPT FROM deleted)
