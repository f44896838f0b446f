-- One row per template instantiation in a clang time trace. clang leaves out those under 500 us.
CREATE VIEW templates AS
SELECT
    t.id, -- The id of its span.
    t.run_id, -- Its run.
    s.process_id, -- Its process.
    s.compile_id, -- As in compiles.
    s.compile_row_id, -- The id of its row in compiles.
    iif(s.name = 'InstantiateClass', 'class', 'function') AS kind, -- class or function.
    s.detail AS name, -- With its arguments.
    t.template_set, -- With <$> for its arguments, so that all instances of a template group.
    s.duration_us, -- With the instantiations that it caused.
    t.self_us, -- Without them. This one adds up.
    t.recursive, -- 1 inside an instance of its own set, whose duration_us includes this one's.
    s.start_us -- When it began.
FROM d_native_templates AS t LEFT JOIN d_spans AS s ON s.id = t.id;
