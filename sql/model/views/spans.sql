-- One row per timed phase. Spans nest, so add up self_us, never duration_us.
CREATE VIEW spans AS
SELECT
    s.id, -- Rises in the order of logging.
    s.run_id, -- Its run.
    s.process_id, -- Its process.
    s.compile_id, -- As in compiles; NULL outside a compile.
    s.compile_row_id, -- The id of its row in compiles.
    s.thread, -- Its thread, where that is known.
    s.parent_id, -- The span around it; NULL for a root.
    s.depth, -- 0 for a root.
    s.name, -- As the producer gives it.
    s.detail, -- What it worked on, such as a kernel, a header or a template.
    s.start_us, -- When it began.
    s.duration_us, -- NULL while it is open, and for good if its process was killed.
    s.self_us, -- Its duration less that of its children.
    s.changed_id, -- The event that last changed this row.
    -- self_us, less what another thread's span has of it. These add up within a process.
    coalesce(s.wall_us, s.self_us) AS wall_us
FROM d_spans AS s;
