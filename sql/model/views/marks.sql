-- One row per named moment of a run, such as the end of its warm-up.
CREATE VIEW marks AS
SELECT
    id, -- The id of its event.
    run_id, -- Its run, for the whole of which it holds.
    process_id, -- The process that made it.
    source, -- compilog for one from the command line.
    name, -- What --after takes. Not unique.
    time_us -- The moment.
FROM d_marks;
