-- What did each job spend on compiling?
-- The last 20 runs, summed over their processes.
SELECT r.id, r.name, count(*) AS compiles, round(sum(c.duration_us) / 1e6, 2) AS seconds
FROM (SELECT id, name FROM runs ORDER BY id DESC LIMIT 20) AS r
JOIN compiles AS c ON c.run_id = r.id AND c.phase IN ('forward', 'backward') AND c.parent_id IS NULL
GROUP BY r.id
ORDER BY seconds DESC;
