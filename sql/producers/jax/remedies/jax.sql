-- Each is proven by the case of its name in tests/hooks/programs/jax_remedies.py.
SELECT column1 AS cause, column2 AS text, '{}' AS settings
FROM (VALUES
    ('jax_shape', 'Pad {input} to one shape, or a few, before each call. The padding is computed too.'),
    ('jax_dtype', 'Convert {input} to one dtype before each call, which can change its rounding.'),
    ('jax_weak_type',
        'Pass {input} as jnp.asarray({input}, dtype) in each call. It then takes part in type promotion.'),
    ('jax_static',
        'Take {input} out of static_argnums or static_argnames, if only arithmetic uses it.'),
    ('jax_structure', 'Give {input} the same keys and length in each call, with values that change nothing.'),
    ('jax_new_function',
        'Define the function and call jax.jit once, and pass what it closed over as arguments.'),
    ('jax_traced_branch', 'Use jnp.where(condition, a, b), which computes both sides.'),
    ('jax_traced_value',
        'List the argument that it comes from in static_argnames. Each value then compiles once.'),
    ('jax_traced_array', 'Call the function of jax.numpy in place of NumPy''s.'),
    ('jax_op_by_op', 'Move these operations into a function under jax.jit, which compiles once for all.')
);
