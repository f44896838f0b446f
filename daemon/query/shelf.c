/* shelf.c: see shelf.h. */
#include "daemon/query/shelf.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_KEPT = 512,         /* more than all answers have between them */
    KEPT_MAX_BYTES = 1 << 20 /* of text; a plan takes some twenty times that */
};

/* The latest is last. */
static struct kept {
    char *sql;
    sqlite3_stmt *statement;
    size_t bytes;
} shelf[MOST_KEPT];
static size_t count, bytes;

static sqlite3_stmt *take_at(size_t index)
{
    struct kept kept = shelf[index];
    memmove(&shelf[index], &shelf[index + 1], (--count - index) * sizeof *shelf);
    bytes -= kept.bytes;
    free(kept.sql);
    return kept.statement;
}

sqlite3_stmt *shelf_take(const char *sql)
{
    for (size_t i = count; i--;)
        if (strcmp(shelf[i].sql, sql) == 0)
            return take_at(i);
    return NULL;
}

void shelf_put(const char *sql, sqlite3_stmt *statement)
{
    if (!statement)
        return;
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
    struct kept kept = {strdup(sql), statement, strlen(sql)};
    if (!kept.sql) {
        sqlite3_finalize(statement);
        return;
    }
    shelf[count++] = kept;
    bytes += kept.bytes;
    while (count == MOST_KEPT || bytes > KEPT_MAX_BYTES)
        sqlite3_finalize(take_at(0));
}

void shelf_clear(void)
{
    while (count)
        sqlite3_finalize(take_at(count - 1));
}
