-- One row per PyTorch record that carries a text, known or not. Graphs are among them.
CREATE VIEW artifacts AS
SELECT
    a.id AS event_id, -- The record whose payload it is.
    a.run_id, -- Its run.
    a.process_id, -- Its process.
    a.compile_id, -- As in compiles; NULL outside a compile.
    a.compile_row_id, -- The id of its row in compiles.
    a.name, -- The artifact's name, or else the record's kind.
    a.stage, -- Its stage, if it is in graphs.
    (SELECT e.payload FROM events AS e WHERE e.id = a.id) AS text -- Its content.
FROM d_artifacts AS a;
