-- The FX lookup of the forward graph that the AOTAutograd lookup :id was for. Where one compile has
-- several graphs, the nth lookups of the two caches go together.
SELECT f.chunks AS chunks_json
FROM (
    SELECT f.chunks, row_number() OVER (ORDER BY f.id) AS nth
    FROM d_cache_lookups AS l
    JOIN d_cache_lookups AS f USING (run_id, process_id, compile_id, compile_row_id)
    WHERE l.id = :id AND f.cache = 'fx_graph' AND f.direction = 'forward'
) AS f
WHERE f.nth = (
    SELECT count(*)
    FROM d_cache_lookups AS l
    JOIN d_cache_lookups AS a USING (run_id, process_id, compile_id, compile_row_id)
    WHERE l.id = :id AND a.cache = 'aot_autograd' AND a.id <= l.id
);
