-- The causes of graph breaks, told from the text of d_break_signs. Under fullgraph=True a break is a
-- failure, whose text is its type and message.
--
-- PyTorch gives one reason for code that needs different cures. A narrower row then comes first, and
-- names the remedy that works there, or '' for none. A row with no sentence leaves PyTorch's words,
-- which name the function or the type.
SELECT
    row_number() OVER () AS position, iif(column1 GLOB '!*', '', 'failure ') || 'graph_break' AS topics,
    ltrim(column1, '!') AS cause, column2 AS remedy, column3 AS text, column4 AS pattern
-- A cause with a ! is told of breaks alone, since a failure could have its words by chance.
FROM (VALUES
    ('missing_fake_kernel', NULL, NULL,
        'no fake impl registered|^missing_fake_kernel|does not support running with fake tensors'
        || '|Custom op missing fake impl|Dynamic shape operator \(no meta'),
    ('data_dependent_guard', NULL, 'The code branches on a number that came from a tensor''s data.',
        'data-dependent expression'),
    ('tensor_assertion', NULL, 'An assert tests a tensor''s value, with a message that is not constant.',
        '(?s)^(?:Data-dependent (?:branching|jump)|generic_jump|assert with non-string).*\nat (?:.*[:;] )?assert\b'),
    ('data_dependent_loop', '', 'A loop goes on for as long as a tensor''s value says, which a graph cannot know.',
        '(?s)^(?:Data-dependent (?:branching|jump)|generic_jump|[^\n]*Tensor\.item\b).*\nat (?:.*: )?while\b'),
    ('data_dependent_loop', NULL, 'A tensor''s value says how often a loop runs, which a graph cannot know.',
        '(?s)^[^\n]*Tensor\.item\b.*\nat (?:.*\brange\([^()]*(?:\.item\(|\bint\()'
        || '|(?!.*(?:\.item|\.tolist|\bint|\bfloat)\().*\brange\()'),
    ('data_dependent_branch', NULL, 'The code branches on a tensor''s value, which a graph cannot know.',
        '(?s)Data-dependent (?:branching|jump)|generic_jump|Dynamic control flow is not supported'
        || '|^[^\n]*Tensor\.item\b.*\nat .*\b(?:el)?if\b(?:(?!\belse\b)[^:])*(?:\.item\(|\b(?:int|float|bool)\()'),
    ('tensor_comparison', NULL, 'Tensors are compared to give a Python bool, whose value a graph cannot know.',
        '(?s)[Dd]ata dependent operator.*aten\.(?:equal|allclose|is_nonzero)\b|^[^\n]*Tensor\.item\b.*'
        || '\nat (?!.*(?:\.item|\.tolist|\bint|\bfloat)\()(?:(?!\bfor\b).)* in '),
    ('tensor_item', 'tensor_list', 'The code reads a tensor of floats into a Python list.',
        'Tensor\.tolist\(\) with non-integer'),
    ('tensor_item', NULL, 'The code reads a tensor''s value into Python.',
        'Tensor\.item\b|Tensor\.tolist\(\) with capture|aten\._local_scalar_dense'),
    ('data_dependent_shape', 'one_hot', 'With no num_classes, one_hot() takes its size from the data.',
        'one_hot` with data-dependent'),
    ('data_dependent_shape', NULL,
        'The size of a result depends on the data, as with nonzero(), unique() or indexing by a mask.',
        '[Dd]ynamic shape operator'),
    ('data_dependent_shape', '', NULL, 'Dynamic slicing with Tensor|Data dependent operator'),
    -- The context lists the kinds of the arguments, and then whether any has a keyword.
    ('print_call', 'silence', 'A graph cannot print.',
        'builtin:? print \[(?!(?:<class [^>]*\.(?:\w*Constant|Tensor|StringFormat)Variable''>(?:, )?)*\] False)'
        || '|(?s)reorder a debugging function.*\nat .*\bprint\('),
    ('print_call', NULL, 'A graph cannot print.', 'builtin:? print\b|builtin operator `print`'),
    ('logging_call', NULL, 'A graph cannot log.',
        'method: <.*?>\.(?:debug|info|warning|error|exception|critical|log), args: '
        || '|\nin .*/logging/__init__\.py\nat .*\blogging\.(?:debug|info|warning|error|exception|critical|log)\('),
    ('logging_call', 'logger_state', 'The code asks a logger for its state, which Dynamo cannot read.',
        'method: <.*?Logger.*?>\.(?:isEnabledFor|getEffectiveLevel|hasHandlers)\b'),
    ('logging_call', 'silence', 'A graph cannot log.',
        'Logger (?:method )?not supported|\nin .*/logging/__init__\.py\n'),
    ('warning_call', 'silence', 'A graph cannot warn.',
        '(?s)reorder a debugging function|(?<!e\.g\. )_warnings\.warn\b.*'
        || '\nat (?!.*\bwarn\((?:f?"[^"]*"|f?''[^'']*'')\))'),
    ('warning_call', NULL, 'A graph cannot warn.', '(?<!e\.g\. )_warnings\.warn\b'),
    ('file_access', NULL, 'A graph cannot read or write a file.',
        'builtin:? open\b|module: _?io, qualname: open|Variable\((?:TextIOWrapper|Buffered\w+|FileIO)\)'),
    ('recurrent_module', NULL, 'Dynamo does not trace an RNN, a GRU or an LSTM.', 'RNN, GRU,? (?:or )?LSTM'),
    ('backward_call', NULL, 'The compiled function calls backward().', 'Tensor\.backward\b|^backward\(\) with'),
    ('autograd_call', NULL, 'The compiled function calls torch.autograd.grad().',
        'torch\.autograd\.grad` with|^_?autograd[._]grad '),
    ('requires_grad_call', NULL,
        'A tensor that is made in the compiled function is to need a gradient, which a graph cannot give it.',
        'requires_grad_\(\)(?: call| intermediate|:)|creation function with requires_grad=True'
        || '|^(?:Attempted to use )?`?torch\.nn\.Parameter\b|Tensor\.retain_grad\(\) with'),
    ('deep_copy', NULL, 'Dynamo does not trace copy.deepcopy() of a tensor.', 'copy\.deepcopy a tensor'),
    ('random_state', NULL, 'The code sets or uses a random number generator that a graph cannot hold.',
        'qualname: (?:manual_seed\w*|seed|[gs]et_rng_state\w*)\b|torch\.Generator method'
        || '|ObjectVariable\((?:Generator|RandomState)\)|numpy function: <\w+ (?:default_rng|RandomState)>'
        || '|^Tensor\.random_ op|torch\._numpy\.random function'),
    ('numpy_call', 'untraceable_call', NULL, 'trace numpy|Unsupported ndarray|^ndarray\.|trace_numpy=False'),
    ('!data_pointer', '', 'The code uses a tensor''s address, which a graph cannot know.',
        '(?s)^Data pointer|^Observed exception.*\nat .*\.data_ptr\('),
    ('!raised_exception', '', NULL, '^Observed exception|^TypeError from user code'),
    ('tensor_storage', '', 'The code changes a tensor''s storage or its shape in place, which a graph cannot do.',
        'mutate tensor data attribute|Parameter\.data with different shape|Failed to set tensor attribute'
        || '|Unsupported Tensor\.(?:(?:sparse_)?resize_\w*|set_|share_memory_)\(|with out= |non-contiguous `out=`'),
    ('sparse_tensor', '', 'Dynamo does not trace sparse tensors, nor nested ones with the strided layout.',
        '[Ww]rap sparse Tensor|Sparse tensor creation|strided NestedTensor'),
    ('script_module', '', 'Dynamo cannot trace a module that TorchScript has compiled.',
        'torch\.jit\.script/freeze modules|around ScriptModules|TorchScript object'),
    ('backward_hook', '', NULL,
        'hooks requires? compiled autograd|Tensor hook handle|^register_\w*hook|unregistered RemovableHandle'),
    ('region_side_effect', NULL,
        'Code inside a checkpoint, a torch.cond or a like region changes something outside it.',
        'HOP: (?:Unsafe|Non-nullified) side effect|Mutating a variable not in the current scope'
        || '|(?:mutation|aliasing).* during higher order op|mutation in HigherOrderOp'),
    ('collective_call', '', NULL, 'async_op=True for distributed|P2P compilation disabled'),
    ('optimizer_step', NULL, 'An optimizer''s step breaks the graph by design.',
        'marked as skipped.*module: torch\.optim\.|(?s)graph_break\(\).*\nin [^\n]*/torch/optim/'),
    ('!distributed_hook', NULL, 'DDP and FSDP break the graph around their own work by design.',
        '\nin [^\n]*/torch/(?:distributed/fsdp/|nn/parallel/distributed\.py)'
        || '|marked as skipped.*module: torch\.nn\.parallel\.distributed,'),
    ('explicit_break', NULL, 'The code asks for the break.',
        'torch\._dynamo\.graph_break\(\)|function graph_break in'),
    ('disabled_function', NULL, NULL, '\.disable\(\)`d function|disable\(\) wrapped'),
    ('backend_error', NULL, NULL,
        'Backend compiler (?:exception|failed)|^(?:BackendCompilerFailed|InductorError)'),
    ('!autograd_function', '', NULL, '^[^:]*autograd\.Function|^autograd.Function|^Unsupported custom (?:jvp|vjp)'),
    ('untraceable_call', NULL, NULL,
        'function marked as skipped|Call to a time function|unsupported (?:Python )?builtin'
        || '|how to trace the (?:Python )?builtin|in skip_files|optree C/C\+\+'),
    ('unsupported_python', NULL, NULL,
        'Unsupported (?:method|function) call|Failed to trace builtin|Unsupported context manager'),
    ('!unsupported_python', NULL, NULL,
        '^[^:]*(?i:unsupported|not supported|not implemented|non-const|untraceable|missing|reconstruct'
        || '|failed to|cannot|attempted to|attempt to|comprehension|mutation|sourceless|improper|HOP\b)')
);
