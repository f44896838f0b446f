-- One row per kernel and architecture that ptxas described, as it does under -Xptxas -v.
CREATE VIEW cuda_kernels AS
SELECT
    n.id, -- Rises in the order of compiling.
    n.run_id, -- Its run.
    n.compile_row_id AS step_id, -- Its row in build_steps, and for a compile in compiles.
    n.name, -- The kernel, as the linker knows it.
    json_extract(n.facts, '$.architecture') AS architecture, -- Such as sm_90.
    json_extract(n.facts, '$.registers') AS registers, -- For each thread.
    json_extract(n.facts, '$.shared_bytes') AS shared_bytes, -- Its static shared memory.
    json_extract(n.facts, '$.stack_bytes') AS stack_bytes, -- Its stack frame.
    json_extract(n.facts, '$.spill_store_bytes') AS spill_store_bytes, -- Written for want of registers.
    json_extract(n.facts, '$.spill_load_bytes') AS spill_load_bytes -- Read back.
FROM d_notes AS n
WHERE n.kind = 'cuda_kernels';
