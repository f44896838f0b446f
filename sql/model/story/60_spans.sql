-- The open spans of the compile :id and those that took 2% of it or more, in order.
-- key: spans
-- title: Phases of 2% or more: time and self time
-- columns: duration_us time Time, self_us time Self time, name text Phase, state aside, detail note
-- shown: 30
WITH own AS MATERIALIZED (
    SELECT id, depth, name, detail, start_us, duration_us, self_us
    FROM spans
    WHERE compile_row_id = :id
)
SELECT depth - (SELECT min(depth) FROM own) AS depth, name, detail, duration_us, self_us,
    iif(duration_us IS NULL, 'open', NULL) AS _state
FROM own
WHERE duration_us IS NULL OR duration_us * 50 >= (SELECT max(duration_us) FROM own)
ORDER BY start_us, own.depth, id
LIMIT 200;
