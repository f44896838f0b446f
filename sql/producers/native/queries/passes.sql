-- gcc's timers, summed over a run. They overlap.
SELECT p.key AS name, sum(p.value) AS duration_us, count(*) AS count
FROM build_steps AS s, json_each(s.passes) AS p
WHERE s.run_id = :run
GROUP BY p.key
ORDER BY 2 DESC, 1
LIMIT :limit;
