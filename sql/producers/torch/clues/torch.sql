-- Follows a failure from generated code back to the lines that it was made from, and to its entries
-- in the cache. It reads whole graphs, so of failures that say the same only one is followed, and 64
-- in all.
WITH failures AS MATERIALIZED (
    SELECT
        r.id, r.process_id, r.compile_row_id, r.stage, r.type, r.message, coalesce(r.clues, '{}') AS clues,
        json_extract(r.clues, '$.code') AS code, json_extract(r.clues, '$.ran') IS NOT NULL AS ran,
        json_extract(r.clues, '$.operator') AS operator, json_extract(r.clues, '$.quoted') AS quoted,
        json_extract(r.clues, '$.late') IS NOT NULL AS is_late,
        -- A GPU's faults, and the checks that a graph makes of its sizes.
        r.message REGEXP '(?:CUDA|HIP)(?: driver)? error|Triton Error|^Runtime assertion failed|^\S*\b[su]\d++\b.{0,200}$' AS may_be_data
    FROM (
        SELECT coalesce(
            min(id) FILTER (WHERE uncaught AND in_thread IS NOT 1), min(id) FILTER (WHERE uncaught), min(id)
        ) AS id
        FROM d_errors
        WHERE run_id = :run AND severity = 'error' AND in_scope(process_id, time_us, id >> 20)
            AND (SELECT e.source FROM raw_events AS e WHERE e.id = d_errors.id >> 20) = 'torch'
        GROUP BY stage, type, coalesce(json_extract(clues, '$.reason'), gist, without_addresses(gist(message))),
            (SELECT eager FROM d_compiles WHERE id = compile_row_id) IS 1
        ORDER BY max(uncaught) DESC, 1
        LIMIT 64
    )
    CROSS JOIN d_errors AS r USING (id)
), coded AS MATERIALIZED (
    SELECT f.*, a.id AS code_id, coalesce(a.compile_row_id, f.compile_row_id) AS compile
    FROM failures AS f
    LEFT JOIN d_artifacts AS a ON a.id = coalesce((
        SELECT max(k.event_id) FROM d_torch_code_files AS k
        CROSS JOIN d_artifacts AS b ON b.id = k.event_id AND b.process_id = f.process_id
        WHERE f.code IS NOT NULL AND k.run_id = :run AND k.file = f.code
    ), (
        SELECT max(id) FROM d_artifacts
        WHERE NOT f.ran AND compile_row_id = f.compile_row_id AND stage = 'output_code'
    ))
), compiles_of (id, compile) AS MATERIALIZED (
    -- A backward is saved with its forward.
    SELECT id, compile FROM coded
    UNION
    SELECT f.id, c.forward_id FROM coded AS f CROSS JOIN d_forwards AS c ON c.id = f.compile
), kernels AS MATERIALIZED (
    -- A C++ compiler names no kernel, but quotes a line of it.
    SELECT f.id, coalesce(json_extract(f.clues, '$.kernel'), (
        SELECT iif(count(*) = 1, regexp_extract(value, '^\w++'), NULL)
        FROM json_each(regexp_all(g.text, '(?ms)^cpp_\w++ = async_compile.*?^''''''\)'))
        WHERE f.quoted IS NOT NULL AND instr(value, f.quoted)
    )) AS kernel, g.text
    FROM coded AS f
    LEFT JOIN graphs AS g ON g.event_id = f.code_id
), sought AS MATERIALIZED (
    -- A kernel's call is headed by Dynamo's names for its nodes, except on the CPU. There its own
    -- name has its operators.
    SELECT id, iif(nodes IS NULL, 'post_grad', 'dynamo') AS stage, CASE
        WHEN nodes IS NOT NULL THEN '(?m)^ ++(' || replace(nodes, ', ', '|') || ')(?::| =)'
        ELSE 'torch\.ops\.aten\.(\w++)'
    END AS pattern, iif(nodes IS NULL, kernel, NULL) AS within
    FROM (
        SELECT id, kernel, regexp_extract(
            text, 'Source Nodes: \[([\w, ]{1,4000})\].*+\n(?:(?! *+# Topo).*+\n){0,8}? ++' || kernel || '\.run\('
        ) AS nodes
        FROM kernels WHERE kernel IS NOT NULL
    )
    UNION ALL
    SELECT id, 'post_grad', 'torch\.ops\.(' || operator || ')\b', NULL FROM coded WHERE operator IS NOT NULL
), uses AS MATERIALIZED (
    -- Each block of a graph starts with its line. A graph that failed early is logged only as it came.
    SELECT s.id, n.value AS name, b.key AS position, regexp_extract(b.value, '^(.*?:\d++) in ') AS place
    FROM sought AS s
    CROSS JOIN graphs AS g ON g.event_id = (
        SELECT max(a.id) FROM compiles_of AS c
        CROSS JOIN d_artifacts AS a ON a.compile_row_id = c.compile AND a.stage = s.stage
        WHERE c.id = s.id
    )
    CROSS JOIN json_each('[' || replace(json_quote(g.text), '# File: ', '","') || ']') AS b
    CROSS JOIN json_each(regexp_all(b.value, s.pattern)) AS n
    WHERE b.key > 0 AND coalesce(instr(s.within, '_' || n.value || '_'), 1)
), places AS MATERIALIZED (
    -- An operator that several lines use shows none of them.
    SELECT id, place, max(position) AS position, regexp_replace(place, ':\d++$', '') AS file
    FROM (
        SELECT id, max(place) AS place, max(position) AS position FROM uses
        GROUP BY id, name HAVING count(DISTINCT place) = 1
    )
    WHERE file_owner(place) IN ('user', 'library')
    GROUP BY id, place
    ORDER BY id, position
), cached AS MATERIALIZED (
    SELECT f.id, f.process_id, f.compile, f.code_id,
        regexp_extract(f.code, '^(.*)[/\\]\w\w[/\\][^/\\]++$') AS folder,
        regexp_extract(f.code, '^.*torch_compile_cache[/\\](?:torch_aot_compile[/\\])?\w++') AS vllm_entry
    FROM coded AS f WHERE f.ran
), entries AS MATERIALIZED (
    SELECT k.id, k.folder, k.vllm_entry, CASE
        -- A lookup is logged after the code that it loaded or made.
        WHEN k.vllm_entry IS NULL THEN (
            SELECT state = 'hit' FROM d_cache_lookups
            WHERE compile_row_id = k.compile AND id > k.code_id AND cache IN ('fx_graph', 'aot_autograd')
            ORDER BY id
        )
        ELSE coalesce((
            SELECT state = 'hit' FROM d_cache_lookups
            WHERE (run_id, process_id, cache) = (:run, k.process_id, 'vllm') ORDER BY id DESC
        ), (
            SELECT nullif(min(state = 'hit'), 0) FROM d_cache_lookups WHERE run_id = :run AND cache = 'vllm'
        ))
    END AS was_loaded, coalesce(k.vllm_entry, listed(json_group_array(CASE
        WHEN l.tier = 'remote' THEN 'the remote cache''s ' || l.key
        WHEN l.cache = 'aot_autograd' THEN k.folder || '/aotautograd/' || l.key
        WHEN l.cache = 'fx_graph' THEN k.folder || '/fxgraph/' || substr(l.key, 2, 2) || '/' || l.key
    END), 9)) AS entries
    FROM cached AS k
    LEFT JOIN compiles_of AS c ON c.id = k.id
    LEFT JOIN cache_lookups AS l ON l.compile_row_id = c.compile
    GROUP BY k.id
)
SELECT
    f.id AS error_id,
    json_patch(f.clues, json_object(
        'otherwise', iif(
            coalesce(e.was_loaded, json_extract(f.clues, '$.seems_stale')) AND NOT f.may_be_data, 'cached_code',
            json_extract(f.clues, '$.otherwise')
        ),
        'entries', coalesce(e.entries, 'the folders aotautograd and fxgraph in ' || e.folder),
        'required', nullif(printf('%,d', json_extract(f.clues, '$.required')), '0'),
        'available', nullif(printf('%,d', json_extract(f.clues, '$.available')), '0'),
        'template', coalesce(json_extract(f.clues, '$.template'), (
            SELECT iif(min(instr(value, 'flex_attention')), 'flex_attention', NULL)
            FROM kernels AS k, json_each(regexp_all(k.text, '\btriton_tem_\w++'))
            WHERE k.id = f.id AND k.kernel IS NULL AND instr(f.clues, '"required"')
        )),
        'mute', iif(json_extract(f.clues, '$.reason') IS NULL, json_extract(f.clues, '$.mute'), NULL),
        'float', iif(json_extract(r.facts, '$.cause') = 'python_float', json_extract(r.facts, '$.input'), NULL),
        'eager_unless', (
            SELECT 'under fullgraph=True' FROM d_compiles WHERE id = f.compile_row_id AND trust = 3
                AND NOT EXISTS (SELECT 1 FROM d_torch_fullgraphs WHERE (run_id, compile_row_id) = (:run, id))
        ),
        'float_place', json_extract(r.facts, '$.place')
    )) AS facts,
    p.file, CAST(substr(p.place, length(p.file) + 2) AS INTEGER) AS line,
    nullif(trim(
        coalesce((
            SELECT 'The kernel ' || kernel || ' holds code from ' || listed(json_group_array(place), 6) || '.'
            FROM kernels JOIN places USING (id) WHERE id = f.id
        ), '') || char(10)
            || iif(e.was_loaded, iif(f.is_late, 'The code in the traceback', 'The code that crashed')
                || ' was loaded from a cache, and not compiled in this run'
                || iif(f.may_be_data, coalesce(': ' || e.entries, ''), '') || '.', ''),
        char(10)
    ), '') AS notes,
    s.id AS script_id, iif(s.id, 'repro ' || :run || ' -o repro' || iif(
        (SELECT count(*) FROM coded) > 1, ' --event ' || (f.id >> 20), ''
    ), NULL) AS command
FROM coded AS f
LEFT JOIN d_artifacts AS s ON NOT f.is_late AND s.id = coalesce((
    SELECT max(id) FROM d_artifacts
    WHERE compile_row_id = f.compile AND name = 'fx_graph_runnable' AND (NOT f.ran OR id < f.code_id)
), (
    -- Dynamo's graph is a program too, unless it has subgraphs, modules or inputs that are no tensors.
    SELECT event_id FROM graphs
    WHERE f.message REGEXP '^backend=''(?:inductor|aot_eager)''' AND compile_row_id = f.compile AND stage = 'dynamo'
        AND text REGEXP '^class GraphModule.*+\n ++def forward\(self(?:, \w++: "(?:Sym\(s|\w++\[)[^"]*+")++\):'
        AND text NOT REGEXP '(?m)^ *+#.*+(*SKIP)(*F)|\bself\.'
))
LEFT JOIN entries AS e ON e.id = f.id
LEFT JOIN places AS p ON (p.id, p.place) = (
    SELECT id, place FROM places WHERE id = f.id ORDER BY is_users(file) DESC, position DESC LIMIT 1
)
LEFT JOIN d_recompiles AS r ON r.id = (
    SELECT min(id) FROM d_recompiles WHERE run_id = :run AND compile_row_id = f.compile_row_id
);
