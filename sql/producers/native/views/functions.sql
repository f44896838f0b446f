-- One row per OptFunction span in a clang time trace: the back end's work on one function, which
-- may have several. clang leaves out those under 500 us.
CREATE VIEW functions AS
SELECT
    f.id, -- The id of its span.
    f.run_id, -- Its run.
    s.process_id, -- Its process.
    s.compile_id, -- As in compiles.
    s.compile_row_id, -- The id of its row in compiles.
    f.name, -- Demangled, unless it is in Microsoft's mangling.
    f.function_set, -- With <$> for template arguments.
    s.detail AS symbol, -- As clang gives it.
    s.duration_us, -- The span's.
    s.start_us -- When it began.
FROM d_native_functions AS f LEFT JOIN d_spans AS s ON s.id = f.id;
