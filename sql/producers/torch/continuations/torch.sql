-- After a graph break in f at line 7, Dynamo compiles the rest of f as torch_dynamo_resume_in_f_at_7.
SELECT
    name, regexp_extract(name, '^(?:torch_dynamo_resume_in_)++(.*?)(?:_at_\d+)++$') AS function,
    CAST(regexp_extract(name, '_at_(\d+)$') AS INTEGER) AS line,
    regexp_replace(name, '_at_\d+$', '') AS stem
FROM (
    SELECT name FROM d_compiles WHERE run_id = :run AND name GLOB 'torch_dynamo_resume_in_*'
    UNION
    SELECT function FROM graph_breaks WHERE run_id = :run AND function GLOB 'torch_dynamo_resume_in_*'
)
WHERE function IS NOT NULL;
