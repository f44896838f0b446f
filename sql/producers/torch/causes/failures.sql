-- The causes that only a failure has. They come before those that it shares with a graph break. One
-- with no pattern is told by daemon/producers/torch/clues.c, which also gives the facts. Of a cause's
-- sentences, the first that they fill is said.
SELECT
    row_number() OVER () - 1000 AS position, 'failure' AS topics, column1 AS cause, column2 AS pattern,
    column3 AS text
FROM (VALUES
    ('recompile_limit', '^FailOn\w+LimitHit|^Unsupported: \w+_limit reached', NULL),
    ('error_on_recompile', '^RecompileError', NULL),
    ('fail_on_recompile', 'stance is ''fail_on_recompile''', NULL),
    ('size_fixed', 'specialized it to be a constant|inferred to be a constant', NULL),
    ('size_constraint', 'Constraints violated', NULL),
    ('shared_memory', 'out of resource: (?:shared memory|\w++ Required)',
        'The kernel needs {required} bytes of shared memory, and this GPU allows {available}. That is '
        || 'set by its block sizes, so freeing the GPU''s memory does not help.'),
    ('kernel_too_large', 'out of resource: ', 'The kernel needs more of that than this GPU allows.'),
    ('out_of_memory', 'OutOfMemoryError|[Oo]ut of memory|DefaultCPUAllocator: (?:can''t allocate|not enough)', NULL),
    ('cudagraph_overwritten', NULL,
        'A parameter''s {gradient} is an output of the backward''s CUDA graph, so it does not last from one '
        || 'call to the next.'),
    ('cudagraph_overwritten', 'output of CUDAGraphs that has been overwritten',
        'Each call of a CUDA graph writes its outputs to the same memory.'),
    ('cudagraph_capture', 'previous error during capture|not permitted when stream is capturing|during CUDA graph capture',
        'A CUDA graph was being recorded, and the code did something that a recording cannot hold, such as '
        || 'reading a tensor''s value.'),
    ('gpu_fault', NULL,
        'A {late} reports a kernel''s fault at some later call. So this line is only where it came to light, '
        || 'and it cannot be told whether a compiled kernel made it.'),
    ('gpu_fault', NULL, 'Each launch waited for its kernel, so the fault is in this call.'),
    ('gpu_dtype',
        'not supported in this architecture|fp8\w++ (?:data type )?is not supported on'
        || '|(?:bf16|e4m3|e5m2)\w*+(?:\.\w++)*+''? requires \.target|does not support bfloat16 compilation',
        'This GPU lacks that dtype.'),
    ('gpu_unsupported',
        'too old to be supported by the triton|is not defined for option ''gpu-name''|no kernel image is available'
        || '|Unsupported \.version|unsupported toolchain|device kernel image is invalid',
        'The GPU or its driver does not fit this build of PyTorch or Triton.'),
    ('symbolic_float', 'can only be of .*but got .*SymFloat',
        'The float {float} changed between calls ({float_place}), so Dynamo made it symbolic, which this '
        || 'operator does not accept. Uncompiled code has no such fault.'),
    ('symbolic_float', NULL,
        'Dynamo made a Python float symbolic, which this operator does not accept. Uncompiled code has '
        || 'no such fault.'),
    ('shape_mismatch',
        'must match the size of|must have same reduction dim|shapes cannot be multiplied'
        || '|is invalid for input of size|Sizes of tensors must match|Attempting to broadcast', NULL),
    ('index_out_of_range', 'index out of bounds: |index \S++ is out of bounds for|index out of range in self', NULL),
    ('device_mismatch', 'found two different devices|to be on the same device', NULL),
    ('toolchain', NULL, 'PyTorch looks for {lacked} in Triton, so the two versions do not fit each other.'),
    ('toolchain', NULL, 'The reason that {mute} wrote to stderr, before the traceback, was not recorded.'),
    ('toolchain',
        'returned non-zero exit status|InvalidCxxCompiler|Failed to find C compiler'
        || '|TritonMissing|Cannot find a working triton|Compiler: \S+ is not found|libcuda\.so cannot found'
        || '|(?:denied|or directory): ''(?:[^'']*/)?(?:nvcc|ptxas|gcc|g\+\+|cc|c\+\+|clang\+*+|cl)'''
        || '|lib\w++\.so[\d.]*+: cannot open shared object'
        || '|^.*C\+\+ compile error: .*(?:No such file|file not found|cannot find|[Cc]annot open|unrecognized'
        || '|unknown (?:argument|value)|bad value|unsupported (?:option|argument)|invalid value|Killed'
        || '|internal compiler error|precompiled header|PCH file|C\+\+\d\d|ld returned|linker command)', NULL),
    ('generated_code', NULL,
        'The compiler ran, and rejected code that Inductor wrote. That points to a bug in PyTorch, and '
        || 'not to your program or your toolchain.'),
    ('kernel_source',
        '^(?:CompilationError|CompileTimeAssertionFailure|UnsupportedLanguageConstruct): '
        || '(?![\s\S]*?(?:def triton_|\btmp\d++ = ))', NULL),
    ('cpp_build', 'C\+\+ compile error',
        'The error is not in the generated file itself, so it cannot be told whether that code or the '
        || 'toolchain is at fault.'),
    ('fake_kernel_wrong', NULL,
        'The operator {operator} returned another layout than its fake kernel, at {fake_kernel}, promised '
        || 'when this code was compiled.'),
    ('fake_kernel_wrong', NULL,
        'The operator {operator} returned another layout than its fake kernel promised when this code was '
        || 'compiled.'),
    ('layout_mismatch', NULL, '{operator} returned another layout than PyTorch had worked out for it.'),
    ('layout_mismatch', NULL, 'A tensor has another layout than the code was compiled for.'),
    ('cache_damaged', NULL, 'A file in the compile cache is damaged.'),
    ('cache_folder', NULL,
        'The compile cache''s folder could not be used. It is full or not writable, or another process '
        || 'changed it meanwhile.')
);
