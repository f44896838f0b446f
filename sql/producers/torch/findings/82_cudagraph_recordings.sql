-- Compiles whose CUDA graphs were recorded far more often than they have graphs to record.
--
-- A graph needs a recording for each place in the step, and for each layer that shares it. A forward
-- pass needs one until its backward pass has run. PyTorch itself accepts eight sizes.
-- only if: SELECT 1 FROM d_cudagraphs WHERE run_id = :run AND activity = 'recorded';
WITH each AS MATERIALIZED (
    SELECT
        n.process_id, min(n.compile_row_id) AS compile_row_id, total(n.duration_us) AS us,
        sum(activity = 'recorded') AS recordings, max(1, sum(activity = 'asked'), total(partitions)) AS graphs,
        sum(activity = 'new size') AS sizes, sum(why IS 'weights') AS weights, sum(why IS 'place') AS places,
        -- Not PyTorch's messages: it prints one for each earlier recording that does not fit, even if another does.
        sum(why IS 'moved') AS moves,
        sum(why IS 'no_backward') AS held, sum(activity = 'recorded' AND c.phase IS 'backward') AS backwards,
        max(n.id) FILTER (WHERE activity = 'again' AND coalesce(why, 'outputs') = 'outputs') AS again_id
    FROM d_cudagraph_steps AS n
    LEFT JOIN d_compiles AS c ON c.id = n.compile_row_id
    WHERE n.run_id = :run
        AND (activity IN ('asked', 'partitioned') OR in_scope(n.process_id, n.time_us, n.id >> 20))
    GROUP BY n.process_id, coalesce((SELECT forward_id FROM d_forwards WHERE id = c.id), c.id)
), judged AS (
    SELECT *, CASE
        WHEN recordings > 8 * graphs AND sizes > 7 * graphs THEN 'cudagraph_new_sizes'
        WHEN moves >= 3 * graphs THEN 'cudagraph_input_moved'
        WHEN held - backwards >= 3 * graphs THEN 'cudagraph_no_backward'
        WHEN recordings - sizes - weights - places - held > 3 * graphs THEN 'unknown'
        WHEN weights >= 3 * graphs THEN 'cudagraph_weights'
    END AS cause
    FROM each
), words (cause, text, kind, edit) AS (VALUES
    ('cudagraph_new_sizes', 'Each new input size is recorded anew.', 'changes_results',
        'Pad the inputs to a few sizes. Mask the padding, or a sum or a mean takes it in.'),
    ('cudagraph_input_moved', 'A recording holds the address of each parameter and buffer, and one of them changed.',
        'changes_results',
        'Write new values into the same tensor, with copy_(). Whatever else holds that tensor then sees them too.'),
    ('cudagraph_no_backward',
        'It ran with gradients on and no backward pass followed, so PyTorch took each call for more of one step.',
        'keeps_results', 'Call it under torch.no_grad() wherever its result needs no gradient.'),
    ('cudagraph_weights',
        'A CUDA graph was recorded for each set of weights, as when layers share a compiled function.', NULL, NULL)
)
SELECT
    'cudagraph_rerecord' AS kind, j.cause,
    printf('CUDA graphs%s were recorded %s%s', coalesce(' of ' || coalesce(s.name, c.name), ''),
        counted(max(j.recordings), 'time'), iif(count(DISTINCT j.process_id) > 1, ' in one process', '')
    ) AS title,
    coalesce(w.text, again.reason,
        'These records do not say why. It is normal if one step calls the function that often.') AS detail,
    iif(j.cause = 'cudagraph_weights', w.text, NULL) AS expected,
    -- A library that makes the call also makes its inputs.
    iif(w.edit IS NULL OR s.is_direct IS 0, NULL, json_object('text', w.edit || k.tag, 'settings', json('{}'))) AS remedy,
    json_group_array(DISTINCT j.process_id) AS process_ids, c.name, j.compile_row_id,
    coalesce(again.file, c.file) AS file, iif(again.file IS NULL, c.line, again.line) AS line,
    sum(j.recordings) AS count, CAST(total(j.us) AS INTEGER) AS cost_us
FROM judged AS j
LEFT JOIN words AS w USING (cause)
LEFT JOIN d_remedy_kinds AS k ON k.kind = w.kind
LEFT JOIN d_compiles AS c ON c.id = j.compile_row_id
LEFT JOIN d_subjects AS s ON s.id = c.id
LEFT JOIN d_cudagraphs AS again ON again.id = j.again_id
WHERE j.cause IS NOT NULL
GROUP BY j.cause, s.name, c.name, c.file, c.line
ORDER BY cost_us DESC;
