-- Words for the stages' spans.
SELECT column1 AS name, column2 AS meaning
FROM (VALUES
    ('triton.frontend', 'hashing, and reading the Python'), ('triton.cubin', 'ptxas'),
    ('triton.load', 'hashing, and reading the cache')
);
