-- The source lines and instructions that Dynamo traced. Only log messages have them.

INSERT INTO d_traced_lines
SELECT
    id, run_id, process_id, compile_id, attempt,
    coalesce(regexp_extract(message, '^.*\(inline depth: (\d+)\)'), 0),
    regexp_extract(message, '^TRACE starts_line (.*?):\d+ in '),
    regexp_extract(message, '^.*?:(\d+) in '),
    regexp_extract(message, '^.*?:\d+ in (\S+)'),
    trim(regexp_extract(message, '(?s)\n(.*)'), char(9, 10, 32)),
    time_us
FROM torch_events
WHERE name = 'trace_source' AND message GLOB 'TRACE starts_line *';

INSERT INTO d_traced_bytecode
SELECT
    e.id, e.run_id, e.process_id, e.compile_id, e.attempt,
    (
        SELECT max(t.id) FROM d_traced_lines AS t
        WHERE t.run_id = e.run_id AND t.process_id = e.process_id
            AND t.compile_id IS e.compile_id AND t.id < e.id
    ),
    regexp_extract(e.message, '^TRACE (\S+)')
FROM torch_events AS e
WHERE e.name = 'trace_bytecode' AND e.message GLOB 'TRACE *';
