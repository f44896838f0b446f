-- The run that `compilog run --gather` bundles. In a user namespace, :uid is not the stored one.
SELECT id, revision, (SELECT value FROM raw_meta WHERE name = 'store_id') AS store
FROM raw_runs
WHERE key = :key
ORDER BY uid = :uid DESC, id DESC
LIMIT 1;
