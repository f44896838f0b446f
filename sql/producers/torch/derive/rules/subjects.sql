-- Whose code each compile is for.

-- A stack ends with the compiled function, after those that called it. The code after a break
-- belongs to the function that was compiled before it.
-- rule: subject
INSERT OR IGNORE INTO d_subjects (id, run_id, process_id, function, name, piece, user_file, user_line, is_direct)
SELECT
    :compile_row_id, :run_id, :process_id, :function,
    coalesce((
        SELECT s.name FROM d_subjects AS s
        CROSS JOIN d_compiles AS c ON c.id = s.id AND c.file = :frame_file
        WHERE :piece IS NOT NULL AND s.id = (
            SELECT max(id) FROM d_subjects WHERE (run_id, process_id, function) = (:run_id, :process_id, :resumed)
        )
    ), :resumed, :function),
    :piece, own.file, own.line,
    own.position IS (
        SELECT max(position) FROM torch_frames
        WHERE is_users(file) OR position < (SELECT max(position) FROM torch_frames)
            AND file IS NOT NULL AND file_owner(file) != 'framework'
    )
FROM (SELECT 1)
LEFT JOIN torch_frames AS own ON own.position = (SELECT max(position) FROM torch_frames WHERE is_users(file))
WHERE :compile_row_id IS NOT NULL;

-- Compiled autograd logs what it captured before the compile of that capture begins.
-- rule: subject
SELECT id AS row_id, :compile_row_id AS owner_id FROM d_artifacts
WHERE :compile_id GLOB '!*' AND +compile_row_id IS NULL
    AND (run_id, process_id, compile_id) = (:run_id, :process_id, substr(:compile_id, 1, instr(:compile_id, '/') - 1));
-- then: adopt_artifacts

-- The first word on it counts. The hook also has the caller, which a stack may lack.
-- rule: subject_named
SELECT :caller_file IS NOT NULL AND NOT is_users(coalesce(file, '<')) AS moves FROM d_compiles WHERE id = :compile_row_id;
UPDATE d_subjects SET name = :name, is_wrapper = :is_wrapper, user_file = iif(:moves, :caller_file, user_file),
    user_line = iif(:moves, :caller_line, user_line), is_direct = iif(:moves, :is_direct, is_direct)
WHERE id = :compile_row_id AND is_wrapper IS NULL AND piece IS NULL AND :name IS NOT NULL;
-- then: recompile_cause

-- A saved trace has the classes in the guards. For a plain function behind a wrapper it has the
-- graph's first comment, which is that function's unless a guard shows that it was called by name.
-- rule: guards
SELECT s.function, r.role = 'wrapper' AS is_wrapper, (
    SELECT function FROM d_artifacts WHERE compile_row_id = s.id AND stage = 'dynamo'
) AS traced
FROM d_subjects AS s
CROSS JOIN d_torch_roles AS r ON substr(s.function, 1, 100) GLOB r.name_glob
WHERE s.id = :compile_row_id AND s.is_wrapper IS NULL
LIMIT 1;
SELECT CASE
    WHEN NOT :is_wrapper THEN :own_class || '.forward'
    WHEN :wrapped_class != 'function' THEN :wrapped_class || '.forward'
    WHEN :traced = 'forward' THEN :first_class || '.forward'
    WHEN :traced != :function AND :traced NOT IN (SELECT key FROM json_each(:called)) THEN :traced
END AS name;
-- then: subject_named

-- A compile that was made from a span has a name only once a record gives it one. A guess names only
-- one that has no file yet.
-- rule: entry_named
SELECT id AS compile FROM d_compiles
WHERE id = :compile_row_id AND entry IS NOT NULL AND :new_name IS NOT NULL AND (:is_guess IS NULL OR file IS NULL);
-- then: compile_change
UPDATE d_cache_lookups SET name = :new_name, base_name = base_name(:new_file) WHERE compile_row_id = :compile;

-- vLLM's warm start shows only the model's line that calls the compiled part, so that names all.
-- Any other load is named after the line that asked for it.
-- rule: entry_stack
SELECT f.file AS new_file, f.line AS new_line, iif(
    called.file GLOB '*/vllm/*' AND f.file GLOB '*/*.py',
        substr(base_name(f.file), 1, length(base_name(f.file)) - 2), ''
) || f.function AS new_name
FROM torch_frames AS called
CROSS JOIN torch_frames AS f ON f.position = called.position - 1
WHERE called.file GLOB '*/vllm/compilation/decorators.py' OR called.function = 'load_compiled_function'
ORDER BY called.position LIMIT 1;
-- then: entry_named

-- A strict export has aot_compile()'s span.
-- rule: entry_stack
SELECT id AS compile, 'export' AS new_entry FROM d_compiles
WHERE id = :compile_row_id AND entry = 'aot_compile' AND :is_guards
    AND EXISTS (SELECT 1 FROM torch_frames WHERE file GLOB '*/torch/export/_trace.py');
-- then: compile_change

-- rule: entry_stack
SELECT 1 FROM torch_frames WHERE :is_guards AND file GLOB '*/vllm/compilation/decorators.py' LIMIT 1;
-- then: vllm_traced
