-- Makes way for a replicated table.
RENAME TABLE {db}.{table}_rows TO {db}.{table}_plain;
