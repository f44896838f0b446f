-- One row per inclusion in a clang time trace. clang leaves out those under 500 us.
CREATE VIEW headers AS
SELECT
    h.id, -- The id of its span.
    h.run_id, -- Its run.
    s.process_id, -- Its process.
    s.compile_id, -- As in compiles.
    s.compile_row_id, -- The id of its row in compiles.
    h.file, -- The header, with forward slashes and without "..".
    h.duration_us, -- Its parsing, with that of the headers that it includes.
    h.self_us, -- Without theirs. This one adds up.
    -- The header that includes it, or the compiled file.
    coalesce(
        (SELECT p.file FROM d_native_headers AS p WHERE p.run_id = h.run_id AND p.id = h.parent_id),
        (SELECT c.file FROM d_native_steps AS c WHERE c.id = s.compile_row_id)
    ) AS included_by,
    h.parent_id, -- The row of that header; NULL if the compiled file includes it.
    h.depth, -- 0 if the compiled file includes it.
    s.start_us -- When its parsing began.
FROM d_native_headers AS h LEFT JOIN d_spans AS s ON s.id = h.id;
