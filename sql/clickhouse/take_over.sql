-- Each replica adds what it alone had, and versions settle the rest. It may be run again.
INSERT INTO {db}.{table}_rows SELECT * FROM {db}.{table}_plain;
DROP TABLE {db}.{table}_plain;
