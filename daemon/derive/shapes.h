/* shapes.h: the columns of the d_* tables, for hooks that see a row and may run no SQL. */
#ifndef DAEMON_DERIVE_SHAPES_H
#define DAEMON_DERIVE_SHAPES_H

#include "daemon/store/db.h"

struct shape_column {
    char *name;
    bool is_key;
    int indexes; /* that hold it */
};

struct shape {
    char *name;
    int indexes;
    int run_column;  /* -1 if its rows are stored once for all runs */
    bool lists_uses; /* of such rows, by its name */
    int count;
    struct shape_column *columns;
};

struct shapes {
    size_t count;
    struct shape *tables;
};

/* Reads the schema, unless that has been done since shapes_free(). */
void shapes_load(struct shapes *shapes, struct db *db);
void shapes_free(struct shapes *shapes);

/* NULL for anything but a table that steps fill. */
const struct shape *shapes_find(const struct shapes *shapes, const char *schema, const char *table);

/* The old or the new row of a change: sqlite3_preupdate_old or sqlite3_preupdate_new. */
typedef int row_reader(sqlite3 *handle, int column, sqlite3_value **out);

#endif
