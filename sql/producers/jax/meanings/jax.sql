-- Words for the stages' spans.
SELECT column1 AS name, column2 AS meaning
FROM (VALUES
    ('jax.trace', 'running the Python'), ('jax.lower', 'to MLIR'), ('jax.compile', 'XLA, or its cache')
);
