-- Each row is proven by the case of its name in tests/torch/programs/remedies.py: once with the
-- setting, and once with the edit. `since` is the minor version of PyTorch 2 from which the setting
-- is known to work. A value of NULL is worked out from the run, below.
WITH remedies (cause, name, value, since, price, edit) AS (VALUES
    ('size_varies', 'torch.compiler.config.dynamic_sources', NULL, 8,
        'Inputs of these names then get kernels for any size, which can be slower.',
        'call torch._dynamo.maybe_mark_dynamic({input}, {dimension}) before each call, and likewise '
        || 'for each input that varies with it. Kernels for any size can be slower.'),
    ('size_one', 'torch.compiler.config.unbacked_sources', NULL, 14,
        'Code that branches on these sizes then breaks the graph, or fails under fullgraph=True.',
        'pad {input} to at least 2 at index {dimension}, and mark that size as dynamic. The padding '
        || 'is computed too.'),
    ('size_condition', NULL, NULL, NULL, NULL,
        'pad {input} so that the condition is the same in each call. The padding is computed too.'),
    ('equal_sizes', 'torch.fx.experimental._config.use_duck_shape', 'false', 8,
        'Kernels then take more sizes as arguments.', NULL),
    ('parameter_shape', 'torch.compiler.config.dynamic_sources', NULL, 8,
        'One graph then serves all widths, with kernels that can be slower.', NULL),
    ('stride', NULL, NULL, NULL, NULL,
        'pass {input}.contiguous(), which copies it when it is not.'),
    ('dimensions', NULL, NULL, NULL, NULL,
        'reshape {input} to one number of dimensions before each call, and the result back.'),
    ('dtype', NULL, NULL, NULL, NULL,
        'convert {input} to one dtype before each call. That copies it, and can change its rounding.'),
    ('device', NULL, NULL, NULL, NULL, 'move {input} to one device before each call, which copies it.'),
    ('requires_grad', NULL, NULL, NULL, NULL,
        'call {input}.requires_grad_() where it lacks it. Its gradient is then computed too.'),
    ('inference_tensor', NULL, NULL, NULL, NULL,
        'use torch.no_grad() in place of torch.inference_mode(), which is slightly slower.'),
    ('grad_mode', NULL, NULL, NULL, NULL,
        'if no call needs gradients, make all of them under torch.no_grad(), warm-up included.'),
    ('global_state', NULL, NULL, NULL, NULL,
        'set {input} once, before the first call. It then holds for all calls.'),
    ('module_int_attribute', 'torch._dynamo.config.allow_unspec_int_on_nn_module', 'true', 7,
        'An int that varies is then an input, unless it picks an item of a list.',
        'keep {input} in a tensor, if only arithmetic uses it.'),
    ('python_int', 'torch.compiler.config.dynamic_sources', NULL, 8,
        'Kernels then take it as an argument, unless the code needs its value.',
        'make {input} a tensor, if only arithmetic uses it.'),
    ('python_float', NULL, NULL, NULL, NULL,
        'make {input} a tensor, if only tensor operations use it. Kernels then read it at each call.'),
    ('learning_rate', NULL, NULL, NULL, NULL,
        'give the optimizer lr=torch.tensor(...). The rate then has the precision of a float32.'),
    ('constant', NULL, NULL, NULL, NULL,
        'if {input} only yields a number, work that out before the call and pass it as a tensor.'),
    ('global_variable', NULL, NULL, NULL, NULL,
        'keep {input} in a tensor, if only arithmetic uses it. Kernels then read it at each call.'),
    ('object_identity', NULL, NULL, NULL, NULL,
        'if {input} is made anew for each call, make it once and keep it.'),
    ('optional_argument', NULL, NULL, NULL, NULL,
        'for {input}, pass a tensor that changes nothing in place of None. It is then always applied.'),
    ('container_length', NULL, NULL, NULL, NULL,
        'pad {input} to one length, with items that change nothing. They are computed too.'),
    ('container_keys', NULL, NULL, NULL, NULL,
        'give {input} the same keys in each call, with values that change nothing for those unused.'),
    ('aliasing', NULL, NULL, NULL, NULL, 'pass a clone() where two inputs would be one tensor.'),
    ('new_backend', NULL, NULL, NULL, NULL,
        'make the backend once, and give each torch.compile() that object and the same options.'),
    ('shared_wrapper', NULL, NULL, NULL, NULL,
        'write out a function for each callable, as in torch.compile(lambda *a, **k: f(*a, **k)). '
        || 'Each still compiles once, but has a limit of its own.'),
    ('recompile_limit', 'torch._dynamo.config.recompile_limit', NULL, 7,
        'It then compiles more versions, which helps only if their number has an end.', NULL),
    ('tensor_item', 'torch._dynamo.config.capture_scalar_outputs', 'true', 0,
        'The value is still read from the device, and a branch on it still breaks the graph.',
        'use the tensor itself where its .item() is used, if only arithmetic needs it.'),
    ('data_dependent_shape', 'torch._dynamo.config.capture_dynamic_output_shape_ops', 'true', 0,
        'A branch on the size of the result still breaks the graph.', NULL),
    ('data_dependent_branch', NULL, NULL, NULL, NULL,
        'if both sides only compute tensors, use torch.where(condition, a, b), which computes both.'),
    ('print_call', 'torch._dynamo.config.reorderable_logging_functions', '["print"]', 0,
        'It then prints after the graph has run, if it is given only tensors and constants.',
        'put the call under `if not torch.compiler.is_compiling():`, which silences it.'),
    ('logging_call', 'torch._dynamo.config.ignore_logging_functions',
        '["logging.Logger.debug","logging.Logger.info","logging.Logger.warning"]', 14,
        'Compiled code then logs nothing at these levels.',
        'put the call under `if not torch.compiler.is_compiling():`, which silences it.'),
    ('warning_call', 'torch._dynamo.config.reorderable_logging_functions', '["warnings.warn"]', 0,
        'It then warns after the graph has run.',
        'put the call under `if not torch.compiler.is_compiling():`, which silences it.'),
    ('explicit_break', NULL, NULL, NULL, NULL,
        'remove the graph_break(), unless it works around a fault.'),
    ('disabled_function', NULL, NULL, NULL, NULL,
        'remove the torch.compiler.disable, unless the function cannot be traced.'),
    ('untraceable_call', NULL, NULL, NULL, NULL,
        'make the call outside the compiled function and pass in its result, if it can run earlier.'),
    ('recurrent_module', 'torch._dynamo.config.allow_rnn', 'true', 14,
        'The graph is then unrolled for each length of sequence.', NULL),
    ('backward_call', NULL, NULL, NULL, NULL,
        'return the loss, and call backward() outside the compiled function.'),
    ('missing_fake_kernel', NULL, NULL, NULL, NULL,
        'give the operator a function that returns empty tensors of its outputs'' shapes, with '
        || 'torch.library.register_fake.'),
    ('data_dependent_guard', NULL, NULL, NULL, NULL,
        'if the condition always holds, say so before this line with torch._check(condition). A '
        || 'call for which it does not then raises.'),
    ('size_fixed', NULL, NULL, NULL, NULL,
        'mark the size with maybe_mark_dynamic, or for export with Dim.AUTO. The graph then holds '
        || 'for this size alone.')
), configs AS MATERIALIZED (
    SELECT DISTINCT n.name, s.value
    FROM (SELECT DISTINCT config_id FROM d_config_uses WHERE run_id = :run) AS u
    CROSS JOIN d_configs AS c ON c.id = u.config_id AND c.scope IN ('dynamo', 'compiler', 'version')
    CROSS JOIN d_setting_names AS n
        ON n.name IN (SELECT regexp_extract(name, '[^.]*$') FROM remedies UNION SELECT 'torch')
    CROSS JOIN d_settings AS s ON s.config_id = c.id AND s.name_id = n.id
), minor AS (
    SELECT min(CAST(regexp_extract(value, '^2\.(\d+)') AS INTEGER)) AS number
    FROM configs WHERE name = 'torch'
), blamed AS MATERIALIZED (
    SELECT DISTINCT
        json_extract(facts, '$.cause') AS cause, json_extract(facts, '$.source') AS source,
        json_extract(facts, '$.dimension') AS dimension
    FROM (SELECT DISTINCT facts FROM d_notes WHERE run_id = :run AND kind = 'recompiles')
), inputs AS (
    SELECT 'dynamic_sources' AS name, source, dimension, 0 AS is_module
    FROM blamed WHERE cause IN ('size_varies', 'python_int')
    UNION
    -- A guard names only the first input that changed.
    SELECT 'dynamic_sources', name, tag, 0 FROM d_notes
    WHERE run_id = :run AND kind = 'dynamic_inputs' AND tag GLOB '[0-9]*' AND name NOT GLOB '*._base'
        AND reason NOT GLOB '*Stride*'
    UNION
    SELECT
        'dynamic_sources', regexp_replace(source, '\._(?:modules|parameters)\[.*', ''), NULL,
        instr(source, '._parameters[') > 0
    FROM blamed WHERE cause = 'parameter_shape'
    UNION
    SELECT 'unbacked_sources', source, dimension, 0 FROM blamed WHERE cause = 'size_one'
), entries AS (
    -- PyTorch also reads each entry as a regular expression, so one can stand for every layer.
    SELECT DISTINCT name, CASE
        WHEN is_module OR source REGEXP '\[''?\d|-' THEN regexp_replace(regexp_replace(
            replace(replace(replace(source, '[', '\['), ']', '\]'), '.', '\.'),
            '(?<=\[)\d++(?=\\)', '\d+'), '(?<=\['')\d++(?='')', '\d+'
        ) || iif(is_module, '.*\._parameters', '$')
        ELSE source
    END || iif((SELECT number FROM minor) >= 14, coalesce(':' || dimension, ''), '') AS entry
    FROM inputs
    WHERE source REGEXP '^[-\w.''\[\]]+$'
    ORDER BY 1, 2
), current AS (
    SELECT name, max(value) AS value FROM configs GROUP BY name
), worked_out (name, value) AS MATERIALIZED (
    SELECT e.name, json_quote(coalesce(nullif(c.value, '') || ',', '') || group_concat(e.entry))
    FROM entries AS e
    LEFT JOIN current AS c ON c.name = e.name
    WHERE NOT instr(',' || coalesce(c.value, '') || ',', ',' || e.entry || ',')
    GROUP BY e.name
    UNION ALL
    SELECT name, 4 * value FROM current WHERE name = 'recompile_limit' AND value + 0 < 64
), offered AS (
    SELECT cause, name, edit, value, 'Set ' || name || CASE json_type(value)
        WHEN 'array' THEN ' to include ' || listed(value, 9)
        WHEN 'true' THEN ' = True'
        WHEN 'false' THEN ' = False'
        ELSE ' = ' || value
    END || '. ' || price AS setting_text
    FROM (
        SELECT r.cause, r.name, r.price, r.edit, CASE
            WHEN r.since > coalesce((SELECT number FROM minor), 0) THEN NULL
            WHEN r.value IS NULL THEN (SELECT w.value FROM worked_out AS w WHERE r.name GLOB '*.' || w.name)
            WHEN (
                SELECT min(c.value = r.value) FROM configs AS c WHERE r.name GLOB '*.' || c.name
            ) IS NOT 1 THEN r.value
        END AS value
        FROM remedies AS r
        LIMIT -1 OFFSET 0
    )
)
SELECT
    cause, iif(value IS NULL, NULL, setting_text) AS setting_text,
    iif(value IS NULL, '{}', json_object(name, json(value))) AS settings,
    iif(
        value IS NULL, upper(substr(edit, 1, 1)) || substr(edit, 2),
        setting_text || coalesce(' Or ' || edit, '')
    ) AS text
FROM offered;
