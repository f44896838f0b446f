-- One row per compile, lookup, diagnostic, span or mark record that breaks its contract or has no
-- partner. The record itself is kept whole.
CREATE VIEW malformed AS
SELECT
    m.id AS event_id, -- The record.
    m.run_id, -- Its run.
    m.process_id, -- Its process.
    m.time_us, -- When it was sent.
    m.kind, -- Its kind.
    m.reason -- What is wrong with it.
FROM (
    SELECT * FROM d_malformed
    UNION ALL
    SELECT o.id, o.run_id, o.process_id, c.start_us, 'compile_begin',
        'its process ended with no compile_end for it'
    FROM d_open_compiles AS o
    CROSS JOIN raw_streams AS s ON s.id = o.process_id AND s.state != 'connected'
    CROSS JOIN d_compiles AS c ON c.id = o.id
) AS m;
