-- The cache lookups of the compile :id.
-- key: cache_lookups
-- title: Cache lookups
-- columns: state word State, cache word Cache, direction word Direction, saving word, text text Key or reason
-- shown: 30
SELECT id, cache, direction, state, tier, key, reason, saved_us,
    iif(state = 'hit', 'good', 'warn') AS _tone, 'saved ' || duration(nullif(saved_us, 0)) AS _saving,
    coalesce(key, reason) AS _text
FROM cache_lookups
WHERE compile_row_id = :id
ORDER BY cache, id;
