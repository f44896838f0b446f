-- Where the time went. A build has phases of its own.
-- title: Phases by self time
-- columns: self_us time Self time, share bar Share, name text Phase, meaning aside
-- shown: 5
WITH meanings AS MATERIALIZED (SELECT name, meaning FROM d_meanings WHERE run_id = :run)
SELECT
    name,
    count(*) AS count,
    CAST(total(self_us) AS INTEGER) AS self_us,
    total(self_us) / nullif(sum(total(self_us)) OVER (), 0) AS share,
    (SELECT m.meaning FROM meanings AS m WHERE m.name = s.name) AS meaning
FROM spans AS s
WHERE run_id = :run AND self_us IS NOT NULL AND in_scope(process_id, start_us) AND process_id IN (
    SELECT id FROM processes WHERE run_id = :run
    EXCEPT
    SELECT process_id FROM compiles WHERE run_id = :run AND source IN d_builders
)
GROUP BY name
ORDER BY 3 DESC, name
LIMIT 100;
