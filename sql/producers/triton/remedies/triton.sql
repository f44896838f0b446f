-- Each is proven by the case of its name in tests/hooks/programs/triton_remedies.py.
SELECT column1 AS cause, column2 AS text, '{}' AS settings
FROM (VALUES
    ('triton_constant',
        'Drop tl.constexpr from {input}, if only arithmetic uses it, and list it in do_not_specialize. '
        || 'The kernel then reads it at each call.'),
    ('triton_specialization',
        'Use @triton.jit(do_not_specialize=["{input}"]). Loads that depend on it can then be slower.'),
    ('triton_alignment',
        'Use @triton.jit(do_not_specialize_on_alignment=["{input}"]). Its loads can then be slower.'),
    ('triton_dtype', 'Convert {input} to one type before each call, which copies a tensor.'),
    ('triton_range',
        'Round the range up with triton.next_power_of_2(), and mask the loads and stores beyond it.')
);
