-- Totals that outlive runs, rebuilds and restarts, for `compilog metrics`. They start here.

-- A real, so that no sum overflows.
CREATE TABLE raw_counters (
    name TEXT NOT NULL,
    label TEXT NOT NULL DEFAULT '',
    value REAL NOT NULL DEFAULT 0,
    PRIMARY KEY (name, label)
) WITHOUT ROWID;

INSERT INTO raw_counters (name) VALUES ('rejects'), ('losses'), ('removed_runs');

-- The events up to this one are in the totals. A rebuild leaves it alone.
INSERT INTO raw_meta SELECT 'counted_event_id', value FROM raw_meta WHERE name = 'last_event_id';

-- The time that was counted for a compile whose result may yet lengthen it.
CREATE TABLE raw_counted_compiles (
    id INTEGER PRIMARY KEY,
    duration_us INTEGER NOT NULL
);

CREATE TRIGGER raw_count_reject AFTER INSERT ON raw_rejects BEGIN
    UPDATE raw_counters SET value = value + 1 WHERE name = 'rejects';
END;

CREATE TRIGGER raw_count_loss AFTER INSERT ON raw_losses BEGIN
    UPDATE raw_counters SET value = value + max(NEW.count, 0) WHERE name = 'losses';
END;

CREATE TRIGGER raw_count_further_loss AFTER UPDATE OF count ON raw_losses BEGIN
    UPDATE raw_counters SET value = value + max(NEW.count - OLD.count, 0) WHERE name = 'losses';
END;

CREATE TRIGGER raw_count_removal AFTER DELETE ON raw_runs BEGIN
    UPDATE raw_counters SET value = value + 1 WHERE name = 'removed_runs';
END;
