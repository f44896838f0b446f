-- One row per cache lookup, however many times it was logged.
CREATE VIEW cache_lookups AS
SELECT
    l.id, -- The id of its event, which holds the raw text.
    l.run_id, -- Its run.
    l.process_id, -- Its process.
    l.compile_id, -- As in compiles; NULL outside a compile.
    l.compile_row_id, -- The id of its row in compiles.
    l.time_us, -- When it was logged.
    l.cache, -- Such as aot_autograd, fx_graph, vllm, triton, jax, ccache or sccache.
    l.state, -- hit, miss or bypass; NULL in old logs that give only the key.
    l.key, -- NULL for a bypass.
    l.reason, -- Why it was bypassed, or the kind of miss: full_miss or guard_miss.
    l.saved_us, -- The compile time that a hit saved, by the cache's own account.
    l.nested, -- 1 for an FX graph loaded by an AOTAutograd hit, whose saved_us includes this one's.
    l.direction, -- forward or backward: the graph that the key is for.
    -- Where a hit was found, local or remote, if the log tells.
    coalesce(l.tier, (
        SELECT CASE l.cache WHEN 'aot_autograd' THEN c.aot_cache_tier ELSE c.fx_cache_tier END
        FROM d_compiles AS c WHERE c.id = l.compile_row_id AND l.state = 'hit'
    )) AS tier
FROM d_cache_lookups AS l;
