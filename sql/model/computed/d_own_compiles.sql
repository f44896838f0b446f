-- The compiles that shared answers describe: neither a build's commands nor parts of another.
CREATE TEMP VIEW d_own_compiles AS
SELECT * FROM d_compiles WHERE source NOT IN d_builders AND parent_id IS NULL;
