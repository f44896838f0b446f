-- The starts and ends of compiles that a text log tells of.

INSERT INTO torch_compile_steps (
    step, id, run_id, process_id, compile_id, trust, phase, time_us, name, file, line
)
SELECT
    step, id, run_id, process_id, compile_id, 2, 'forward', time_us,
    regexp_extract(
        message, '(?:start compiling|start tracing|CONVERT) (<[^>\n]*>|\S+)|function: ''(.*?)'''
    ),
    regexp_extract(
        message,
        '(?m)start (?:compiling|tracing) (?:<[^>\n]*>|\S+) (.*?):\d+(?:,|$)|function: .*? \((.*):\d+\)'
    ),
    CAST(regexp_extract(
        message, '(?m)start (?:compiling|tracing) .*?:(\d+)(?:,|$)|:(\d+)\)$|CONVERT .* line (\d+)'
    ) AS INTEGER)
FROM (
    SELECT e.*, CASE
        WHEN e.message GLOB 'torchdynamo start compiling *'
            OR e.message GLOB 'Step 1: torchdynamo start tracing *' AND e.attempt = 0 THEN 'start'
        WHEN e.message GLOB 'Step 2: done compiler function*' OR e.message GLOB 'GUARDS:*'
            OR e.message = 'produce_guards' THEN 'end'
        WHEN e.message GLOB 'Skipping frame *' THEN 'skip'
        WHEN e.message GLOB 'torch._dynamo hit config.*' THEN 'limit'
        WHEN e.message GLOB 'WON''T CONVERT *' THEN 'refusal'
    END AS step
    FROM torch_events AS e
    CROSS JOIN d_torch_streams AS s ON s.id = e.stream_id
    WHERE e.kind = 'log' AND s.is_text
)
WHERE step IS NOT NULL
ORDER BY id;
