/*
 * fields.c: reads a JSON object as one row, with a column for each path that the table names.
 *
 * json_extract() builds a tree of the whole text, and copies or compares that text for each path.
 * A record can be 70 KB, of which a step wants a few short members.
 */
#include "daemon/base/functions/fields.h"

#include "daemon/base/functions/regex.h"
#include "daemon/base/functions/work.h"
#include "daemon/base/json/pick.h"
#include "daemon/base/json/scan.h"

#include <stdlib.h>

#define AS_JSON " AS JSON"

enum {
    FIRST_PATH_ARGUMENT = 3 /* after the module's, the schema's and the table's names */
};

/* The hidden columns, which take a call's arguments. The paths' columns follow them. */
enum {
    COLUMN_DOCUMENT,
    COLUMN_WITHIN,
    HIDDEN_COLUMNS
};

struct table {
    sqlite3_vtab base;
    size_t count;
    struct span paths[JSON_MAX_PICKS];
    bool as_json[JSON_MAX_PICKS];
};

struct cursor {
    sqlite3_vtab_cursor base;
    bool done;
    bool needs_repair;
    struct buf copies; /* an argument lasts only for the call that gets it */
    struct span values[JSON_MAX_PICKS];
};

static int table_close(sqlite3_vtab *base)
{
    struct table *table = (struct table *)base;
    while (table->count)
        free((void *)table->paths[--table->count].data);
    free(table);
    return SQLITE_OK;
}

static void column_add(struct table *table, const char *argument, struct buf *schema)
{
    const char *suffix = strstr(argument, AS_JSON);
    size_t len = suffix ? (size_t)(suffix - argument) : strlen(argument);
    char *path = strndup(argument, len);
    schema->failed |= !path;
    table->as_json[table->count] = suffix != NULL;
    table->paths[table->count++] = (struct span){path, len};

    buf_puts(schema, ", \"");
    for (size_t i = 0; i < len; i++)
        buf_putc(schema, (char)(argument[i] == '.' ? '_' : argument[i]));
    buf_puts(schema, suffix ? "_json\"" : "\"");
}

static int table_connect(sqlite3 *db, void *unused, int argc, const char *const *argv,
                         sqlite3_vtab **out, char **error)
{
    (void)unused;
    if (argc - FIRST_PATH_ARGUMENT > JSON_MAX_PICKS) {
        *error = sqlite3_mprintf("json_fields takes at most %d paths", JSON_MAX_PICKS);
        return SQLITE_ERROR;
    }
    struct table *table = calloc(1, sizeof *table);
    if (!table)
        return SQLITE_NOMEM;

    struct buf schema = {0};
    buf_puts(&schema, "CREATE TABLE x (document HIDDEN, within HIDDEN");
    for (int i = FIRST_PATH_ARGUMENT; i < argc; i++)
        column_add(table, argv[i], &schema);
    buf_putc(&schema, ')');
    int result = schema.failed ? SQLITE_NOMEM : sqlite3_declare_vtab(db, schema.data);
    buf_free(&schema);
    if (result == SQLITE_OK)
        *out = &table->base;
    else
        table_close(&table->base);
    return result;
}

static int plan_choose(sqlite3_vtab *table, sqlite3_index_info *plan)
{
    (void)table;
    for (int i = 0; i < plan->nConstraint; i++) {
        int column = plan->aConstraint[i].iColumn;
        if (column != COLUMN_DOCUMENT && column != COLUMN_WITHIN)
            continue;
        if (!plan->aConstraint[i].usable)
            return SQLITE_CONSTRAINT;
        plan->aConstraintUsage[i].argvIndex = column + 1;
        plan->aConstraintUsage[i].omit = true;
    }
    plan->estimatedCost = 1;
    plan->estimatedRows = 1;
    return SQLITE_OK;
}

static int cursor_open(sqlite3_vtab *table, sqlite3_vtab_cursor **out)
{
    (void)table;
    struct cursor *cursor = calloc(1, sizeof *cursor);
    if (!cursor)
        return SQLITE_NOMEM;
    *out = &cursor->base;
    return SQLITE_OK;
}

static int cursor_close(sqlite3_vtab_cursor *base)
{
    buf_free(&((struct cursor *)base)->copies);
    free(base);
    return SQLITE_OK;
}

static struct span span_of_value(sqlite3_value *value)
{
    /* As text, it would be copied to give it a NUL. */
    const char *text = sqlite3_value_blob(value);
    return (struct span){text, (size_t)sqlite3_value_bytes(value)};
}

static int values_keep(struct cursor *cursor, size_t count)
{
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += cursor->values[i].len + 1;
    buf_clear(&cursor->copies);
    if (buf_reserve(&cursor->copies, bytes) < 0)
        return SQLITE_NOMEM;

    char *next = cursor->copies.data;
    for (struct span *value = cursor->values; value < cursor->values + count; value++) {
        if (!value->data)
            continue;
        value->data = memcpy(next, value->data, value->len);
        next += value->len;
        *next++ = '\0';
    }
    return SQLITE_OK;
}

static int cursor_start(sqlite3_vtab_cursor *base, int plan, const char *plan_text, int argc,
                        sqlite3_value **argv)
{
    (void)plan;
    (void)plan_text;
    struct cursor *cursor = (struct cursor *)base;
    const struct table *table = (const struct table *)base->pVtab;
    struct span text =
        argc > COLUMN_DOCUMENT ? span_of_value(argv[COLUMN_DOCUMENT]) : span_of(NULL);
    struct span within = argc > COLUMN_WITHIN ? span_of_value(argv[COLUMN_WITHIN]) : span_of(NULL);
    if (within.data)
        json_pick(text, &within, 1, &text);
    work_charge((int64_t)text.len);
    cursor->needs_repair = json_pick(text, table->paths, table->count, cursor->values);
    cursor->done = false;
    return values_keep(cursor, table->count);
}

static int cursor_next(sqlite3_vtab_cursor *base)
{
    ((struct cursor *)base)->done = true;
    return SQLITE_OK;
}

static int cursor_is_done(sqlite3_vtab_cursor *base)
{
    return ((struct cursor *)base)->done;
}

static int cursor_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *out)
{
    (void)base;
    *out = 1;
    return SQLITE_OK;
}

/* As json_extract() gives it. `json` is strict, and ends in a NUL. */
static void result_scalar(sqlite3_context *context, struct span json)
{
    int64_t integer;
    if (json.data[0] == '"' && !memchr(json.data, '\\', json.len)) {
        sqlite3_result_text64(context, json.data + 1, json.len - 2, SQLITE_TRANSIENT, SQLITE_UTF8);
    } else if (json.data[0] == '"') {
        struct buf text = {0};
        json_unescape(&text, json);
        function_return_text(context, &text);
    } else if (json.data[0] == 't' || json.data[0] == 'f') {
        sqlite3_result_int(context, json.data[0] == 't');
    } else if (json_to_integer(json, &integer)) {
        sqlite3_result_int64(context, integer);
    } else if (json.data[0] != 'n') {
        sqlite3_result_double(context, strtod(json.data, NULL));
    }
}

static int cursor_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
    const struct cursor *cursor = (const struct cursor *)base;
    const struct table *table = (const struct table *)base->pVtab;
    int index = column - HIDDEN_COLUMNS;
    if (index < 0 || !cursor->values[index].data)
        return SQLITE_OK;

    struct span json = cursor->values[index];
    struct buf repaired = {0};
    if (cursor->needs_repair) {
        json_repair(&repaired, json);
        json = (struct span){repaired.data, repaired.len};
    }
    if (repaired.failed)
        sqlite3_result_error_nomem(context);
    else if (table->as_json[index] || json.data[0] == '{' || json.data[0] == '[')
        sqlite3_result_text(context, json.data, -1, SQLITE_TRANSIENT);
    else
        result_scalar(context, json);
    buf_free(&repaired);
    return SQLITE_OK;
}

int fields_register(sqlite3 *db)
{
    static const sqlite3_module module = {
        .xCreate = table_connect,
        .xConnect = table_connect,
        .xBestIndex = plan_choose,
        .xDisconnect = table_close,
        .xDestroy = table_close,
        .xOpen = cursor_open,
        .xClose = cursor_close,
        .xFilter = cursor_start,
        .xNext = cursor_next,
        .xEof = cursor_is_done,
        .xColumn = cursor_column,
        .xRowid = cursor_rowid,
    };
    return sqlite3_create_module(db, "json_fields", &module, NULL);
}
