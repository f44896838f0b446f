-- Words for the stages' spans.
SELECT column1 AS name, column2 AS meaning
FROM (VALUES
    ('triton.frontend', 'Triton: reading the Python'), ('triton.cubin', 'Triton: running ptxas'),
    ('triton.tt*ir', 'Triton: optimising'), ('triton.llir', 'Triton: running LLVM'),
    ('triton.ptx', 'Triton: running LLVM'), ('triton.store', 'Triton: writing its cache'),
    ('triton.load', 'Triton: reading its cache')
);
