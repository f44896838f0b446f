-- Rises with each rebuild of the derived tables.
SELECT value AS generation FROM raw_meta WHERE name = 'derive_generation';
