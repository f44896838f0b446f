-- SELECT pair_steps('STEPS', 'MARKS') opens and closes compiles, and pairs spans. It reads the two
-- tables or views that it is given, merged by id, and writes d_compiles, d_spans and the tables
-- below. All rows have id, run_id, process_id, time_us, compile_id and source.
--
-- STEPS also has phase, trust, name, file, line and step, which acts on the latest compile of that
-- process, compile id, phase and trust:
--   begin          opens a new one
--   start          opens one unless it is open
--   result         gives it this record as its result; opens one first if it has a result
--   limit          ends it at the recompile limit; opens one first unless it is open
--   end, skip      end it if it is open: as compiled, or as run uncompiled
--   refusal        fails the latest text compile of that name and line
--
-- MARKS also has thread, name, detail, forward_only, role, entry and mark:
--   B, E           begin a span, and end the innermost one of that name in the thread
--   record         asks for its compile: that of its id, or else that of the spans around it
--   message        asks for the forward compile of its id, of any trust
-- A begin with forward_only never goes to a backward compile. Its role is NULL, or:
--   opens          outside any compile, the span is a compile of its own, with that `entry`
--   joins          the same, but spans that follow each other make one, until a record whose role
--                  is `seals`
--   waits          it leaves its wall time to another thread's span

CREATE TEMP TABLE paired_records (
    id INTEGER PRIMARY KEY,
    compile_row_id INTEGER,
    step_row_id INTEGER, -- the compile that its own step acted on
    inside TEXT -- the name of the innermost open span
);

-- The span that each end with the role `tells` closed.
CREATE TEMP TABLE paired_spans (id INTEGER PRIMARY KEY, span_id INTEGER);
