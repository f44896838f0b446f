-- Why the compile :id was not its function's first, with the usual remedy for a common guard.
-- title: Recompiled, because this guard failed
-- columns: reason detail, guard_source detail from, advice detail, command command each entry's guard:
-- shown: 10
SELECT reason, guard_source, hit_limit, event_id, 'show --event ' || event_id AS _command, CASE
    WHEN reason GLOB '* size mismatch at index *' THEN
        'Pad the input to one size, or mark the size with torch._dynamo.mark_dynamic().'
    WHEN reason GLOB '2 <= *.size()*' THEN
        'Sizes 0 and 1 get graphs of their own. Pad the input, or mark the size with '
            || 'torch._dynamo.decorators.mark_unbacked().'
    WHEN reason REGEXP '^[^(]+ == [-\d'']' THEN
        'A Python value is compiled in as a constant. If it varies, pass it as a tensor, or use it '
            || 'outside the compiled function.'
END AS advice
FROM recompiles
WHERE run_id = :run AND process_id = :process AND compile_row_id = :id
ORDER BY id;
