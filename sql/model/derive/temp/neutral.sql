-- The contract of the records that any compiler can send, which docs/compilers.md describes.

-- `form` is a pattern that the value must match, and `expected` says what it allows.
CREATE TEMP TABLE neutral_rules (kind, key, path, required, type, form, expected);
CREATE INDEX temp.neutral_rules_by_kind ON neutral_rules (kind);
WITH types (name, type, form, expected) AS (VALUES
    ('text', 'text', NULL, 'text'),
    ('words', 'text', '(?s)^.', 'text that is not empty'),
    ('name', 'text', '(?s)^.{1,1024}\z', 'text of 1 to 1,024 characters'),
    ('integer', 'integer', NULL, 'an integer'),
    ('object', 'object', NULL, 'an object'),
    ('status', 'text', '^(?:ok|failed)\z', 'ok or failed'),
    ('state', 'text', '^(?:hit|miss|bypass)\z', 'hit, miss or bypass'),
    ('severity', 'text', '^(?:error|warning)\z', 'error or warning')
), members (kind, key, required, name) AS (VALUES
    ('compile_begin', 'id', 1, 'name'), ('compile_begin', 'name', 1, 'words'),
    ('compile_begin', 'file', 0, 'text'), ('compile_begin', 'line', 0, 'integer'),
    ('compile_begin', 'reason', 0, 'text'), ('compile_begin', 'parent', 0, 'name'),
    ('compile_begin', 'facts', 0, 'object'), ('compile_begin', 'user_file', 0, 'text'),
    ('compile_begin', 'user_line', 0, 'integer'),
    ('limitation', 'text', 1, 'name'), ('limitation', 'hides', 0, 'text'),
    ('compile_end', 'id', 1, 'name'), ('compile_end', 'status', 1, 'status'),
    ('cache_lookup', 'cache', 1, 'name'), ('cache_lookup', 'state', 1, 'state'),
    ('cache_lookup', 'compile', 0, 'name'), ('cache_lookup', 'key', 0, 'text'),
    ('cache_lookup', 'reason', 0, 'text'), ('cache_lookup', 'components', 0, 'object'),
    ('diagnostic', 'message', 1, 'text'), ('diagnostic', 'compile', 0, 'name'),
    ('diagnostic', 'severity', 0, 'severity'), ('diagnostic', 'type', 0, 'text'),
    ('diagnostic', 'file', 0, 'text'), ('diagnostic', 'line', 0, 'integer'),
    ('mark', 'name', 1, 'name'), ('watching', 'compiler', 0, 'text'),
    ('span_begin', 'span', 1, 'integer'),
    ('span_end', 'span', 1, 'integer'), ('span_end', 'duration_us', 1, 'integer')
)
INSERT INTO neutral_rules
SELECT kind, key, '$.' || key, required, type, form, expected
FROM members CROSS JOIN types USING (name);

-- The slice's records. One with a `fault` makes no other row.
CREATE TEMP TABLE neutral_records (
    id INTEGER PRIMARY KEY,
    run_id INTEGER,
    process_id INTEGER,
    thread INTEGER,
    time_us INTEGER,
    source TEXT,
    kind TEXT,
    data TEXT,
    fault TEXT,
    compile_id TEXT, -- the one that it names
    row_id INTEGER, -- the compile of that id that was open, or for a span the latest of its thread
    parent_id INTEGER,
    span_id INTEGER -- the span that it begins or ends
);

-- Which compiles are open depends on every earlier record, so this takes them one by one.
CREATE TEMP TRIGGER neutral_pair AFTER INSERT ON neutral_records
WHEN NEW.fault IS NULL AND (NEW.compile_id IS NOT NULL OR NEW.kind = 'span_begin')
BEGIN
    UPDATE neutral_records SET
        row_id = iif(kind = 'span_begin', (
            SELECT max(o.id) FROM d_open_compiles AS o
            WHERE o.run_id = NEW.run_id AND o.process_id = NEW.process_id AND o.thread IS NEW.thread
        ), (
            SELECT o.id FROM d_open_compiles AS o
            WHERE (o.run_id, o.process_id, o.compile_id) = (NEW.run_id, NEW.process_id,
                NEW.compile_id)
        )),
        parent_id = iif(kind = 'compile_begin', (
            SELECT o.id FROM d_open_compiles AS o
            WHERE o.run_id = NEW.run_id AND o.process_id = NEW.process_id
                AND o.compile_id = json_extract(NEW.data, '$.parent')
        ), NULL)
    WHERE id = NEW.id;

    INSERT OR IGNORE INTO d_open_compiles
    SELECT NEW.id, NEW.run_id, NEW.process_id, NEW.thread, NEW.compile_id
    WHERE NEW.kind = 'compile_begin';

    DELETE FROM d_open_compiles
    WHERE NEW.kind = 'compile_end' AND id = (SELECT row_id FROM neutral_records WHERE id = NEW.id);
END;
