-- The ranks that the run of that key lacks. In a user namespace, :uid is not the stored one.
SELECT r.id, r.name, g.text
FROM (SELECT id, name FROM runs WHERE key = :key ORDER BY uid = :uid DESC, id DESC LIMIT 1) AS r
CROSS JOIN gaps AS g ON g.run_id = r.id
WHERE g.gap = 'missing_ranks';
