-- The phases that most often lead.
SELECT column1 AS name, column2 AS meaning FROM (VALUES
    ('compile_file', 'the C++ compiler'),
    ('async_compile.wait', 'waiting for kernels to compile'),
    ('PyCodeCache.load_by_key_path', 'loading generated code'),
    ('inductor_codecache_torch_key', 'hashing PyTorch''s sources, once a process'),
    ('CachingAutotuner.benchmark_all_configs', 'autotuning'),
    ('CacheBase.get_system.triton_key', 'hashing Triton''s sources, once a process'),
    ('AOTAutogradCache.inductor_load', 'loading a cached graph'),
    ('CUDAGraphNode.record', 'recording CUDA graphs'),
    ('fx_codegen_and_compile', 'Inductor, or waiting for its worker process'),
    ('GraphLowering.run', 'Inductor''s lowering'),
    ('create_aot_dispatcher_function', 'AOTAutograd'),
    ('bytecode_tracing', 'Dynamo'),
    ('entire_frame_compile', 'Dynamo')
);
