-- A run's most repeated compiler warnings.
SELECT file, line, message, count(*) AS count
FROM errors
WHERE run_id = :run AND type = 'warning'
GROUP BY file, line, message
ORDER BY 4 DESC, min(id)
LIMIT :limit;
