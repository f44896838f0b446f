-- The names of the run's latest marks.
SELECT group_concat(name, ', ') AS names
FROM (SELECT name FROM marks WHERE run_id = :run GROUP BY name ORDER BY max(id) DESC LIMIT 10);
