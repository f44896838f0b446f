-- Where each process that made the mark :name starts, the latest first, which is where all others
-- start. A repeated name moves the mark. But ranks warm up at their own pace, so one that made the
-- mark keeps its own, unless the command line has moved it since.
WITH made AS MATERIALIZED (SELECT * FROM marks WHERE run_id = :run AND name = :name)
SELECT
    CAST(process_id AS TEXT) AS process, name, (SELECT count(*) FROM made) AS count,
    max(max(time_us), ifnull((SELECT max(time_us) FROM made WHERE source = 'compilog'), min(time_us)))
        AS time_us
FROM made
GROUP BY process_id
ORDER BY 4 DESC
LIMIT 10000;
