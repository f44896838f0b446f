-- Which rank compiles longest?
-- The newest run that has ranks.
SELECT rank, count(*) AS compiles, round(sum(duration_us) / 1e6, 2) AS seconds
FROM compiles
WHERE run_id = (SELECT max(run_id) FROM processes WHERE rank IS NOT NULL)
    AND phase IN ('forward', 'backward') AND parent_id IS NULL
GROUP BY rank
ORDER BY seconds DESC;
