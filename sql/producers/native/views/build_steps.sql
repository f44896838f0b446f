-- One row per command of a native build: compiles, and also links and probes, which `compiles`
-- leaves out.
CREATE VIEW build_steps AS
SELECT
    s.id, -- The id of its first event.
    s.run_id, -- Its run.
    s.process_id, -- Its launcher, its time trace, or its build within a ninja log.
    c.compile_id, -- As in compiles; NULL unless it is a compile.
    c.id AS compile_row_id, -- The id of its row in compiles.
    s.origin, -- What recorded it: launcher, time_trace or ninja_log.
    s.action, -- compile, link, preprocess, probe or other. A ninja step is judged by its output.
    coalesce(t.name, s.name) AS name, -- The base name of its source, else of its output.
    coalesce(t.file, s.file) AS file, -- Its first source. A ninja log knows only the object.
    s.output, -- The file that it was told to write.
    s.directory, -- Where it ran.
    coalesce(t.compiler, s.compiler) AS compiler, -- The program behind ccache and any links.
    coalesce(s.command, c.command) AS command, -- Quoted for a shell.
    s.status, -- ok, failed or unfinished.
    s.fail_type, -- error, killed or crashed.
    s.fail_reason, -- Its first error, or the signal.
    s.exit_code, -- 128 + N after signal N.
    s.signal, -- What ended it, or a program that it had started.
    s.start_us, -- When it began.
    s.duration_us, -- Wall time; NULL if unfinished.
    s.cpu_us, -- User and system time, with that of the programs that it started.
    s.peak_memory_bytes, -- The largest resident size among those programs.
    coalesce(t.frontend_us, s.frontend_us) AS frontend_us, -- Parsing and templates, if profiled.
    coalesce(t.backend_us, s.backend_us) AS backend_us, -- Optimising and code, if profiled.
    s.passes, -- gcc's timers, a JSON object of microseconds. They overlap.
    s.profile_fault, -- Why its time trace could not be recorded.
    s.warnings, -- How many it printed.
    s.errors -- How many it printed.
FROM d_native_steps AS s
LEFT JOIN d_native_steps AS t ON t.id = s.trace_id
LEFT JOIN d_compiles AS c ON c.id = coalesce(s.trace_id, s.id)
WHERE NOT s.hidden;
