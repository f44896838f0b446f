/*
 * computed.c: a virtual table whose rows for a run are those of its parts, one SELECT a file.
 * Each part is bound to one run at a time, so its cost follows that run, which a view of the same
 * SELECT could not promise. A table that the parts of another read is computed once a statement.
 */
#include "daemon/query/computed.h"

#include "common/str.h"
#include "daemon/query/shelf.h"

#include <stdio.h>
#include <stdlib.h>

#define PRIVATE "d_"
#define CONDITION "\n-- only if: "

enum {
    COLUMN_RUN, /* every declaration starts with it */
    MAX_COLUMNS = 48,
    MAX_PARTS = 96,
    NAME_BYTES = 64
};

static const char all_runs[] = "SELECT id FROM raw_runs WHERE key IS NOT NULL";
static const char one_run[] = "SELECT id FROM raw_runs WHERE key IS NOT NULL AND id = ?1";

/* A table's rows for one run, shared by the cursors that read them. */
struct rows {
    size_t users;
    int64_t statement, run;
    size_t columns, count;
    sqlite3_value **values;
};

/* A worker runs one statement at a time. */
static int64_t statement_number;
static int depth; /* of the parts that are being stepped */

struct table {
    sqlite3_vtab base;
    struct rows *kept;
    sqlite3 *db;
    char names[2 * NAME_BYTES]; /* a query that has its columns */
    size_t count;
    const struct embedded_file *parts[MAX_PARTS];
};

struct cursor {
    sqlite3_vtab_cursor base;
    sqlite3_stmt *runs; /* NULL at the end */
    sqlite3_stmt *names;
    sqlite3_stmt *parts[MAX_PARTS];
    size_t part;
    int places[MAX_COLUMNS]; /* of each column in the current part, or -1 */
    int64_t row;
    struct rows *kept; /* read in place of the parts */
};

void computed_forget(void)
{
    statement_number++;
}

static void rows_release(struct rows **held)
{
    struct rows *rows = *held;
    *held = NULL;
    if (!rows || --rows->users)
        return;
    for (size_t i = 0; i < rows->count * rows->columns; i++)
        sqlite3_value_free(rows->values[i]);
    free(rows->values);
    free(rows);
}

static void stem_of(const struct embedded_file *file, char name[NAME_BYTES])
{
    const char *base = embedded_name(file);
    snprintf(name, NAME_BYTES, "%.*s", (int)strcspn(base, "."), base);
}

static int table_connect(sqlite3 *db, void *declaration, int argc, const char *const *argv,
                         sqlite3_vtab **out, char **error)
{
    (void)argc, (void)argv, (void)error;
    const struct embedded_file *file = declaration;
    int code = sqlite3_declare_vtab(db, strstr(file->text, "CREATE TABLE"));
    if (code != SQLITE_OK)
        return code;
    struct table *table = calloc(1, sizeof *table);
    if (!table)
        return SQLITE_NOMEM;
    table->db = db;
    char name[NAME_BYTES];
    stem_of(file, name);
    snprintf(table->names, sizeof table->names, "SELECT * FROM %s", name);
    table->count = embedded_list(daemon_sql, name + strlen(PRIVATE), table->parts, MAX_PARTS);
    *out = &table->base;
    return SQLITE_OK;
}

static int table_disconnect(sqlite3_vtab *table)
{
    rows_release(&((struct table *)table)->kept);
    free(table);
    return SQLITE_OK;
}

static int table_plan(sqlite3_vtab *table, sqlite3_index_info *plan)
{
    (void)table;
    plan->estimatedCost = 1e12;
    plan->estimatedRows = 1000; /* or joins with these rows get no index */
    for (int i = 0; i < plan->nConstraint; i++) {
        const struct sqlite3_index_constraint *term = &plan->aConstraint[i];
        if (term->usable && term->iColumn == COLUMN_RUN && term->op == SQLITE_INDEX_CONSTRAINT_EQ) {
            plan->aConstraintUsage[i].argvIndex = 1;
            plan->estimatedCost = 1e6;
            break;
        }
    }
    return SQLITE_OK;
}

static int cursor_open(sqlite3_vtab *table, sqlite3_vtab_cursor **out)
{
    (void)table;
    struct cursor *cursor = calloc(1, sizeof *cursor);
    *out = (sqlite3_vtab_cursor *)cursor;
    return cursor ? SQLITE_OK : SQLITE_NOMEM;
}

/* Leaves a statement that is already there. */
static int prepare(const struct table *table, const char *sql, sqlite3_stmt **statement)
{
    if (*statement || (*statement = shelf_take(sql)))
        return SQLITE_OK;
    return sqlite3_prepare_v2(table->db, sql, -1, statement, NULL);
}

static void runs_end(struct cursor *cursor)
{
    shelf_put(sqlite3_sql(cursor->runs), cursor->runs);
    cursor->runs = NULL;
}

static int cursor_close(sqlite3_vtab_cursor *base)
{
    struct cursor *cursor = (struct cursor *)base;
    const struct table *table = (struct table *)base->pVtab;
    rows_release(&cursor->kept);
    runs_end(cursor);
    shelf_put(table->names, cursor->names);
    for (size_t i = 0; i < table->count; i++)
        shelf_put(table->parts[i]->text, cursor->parts[i]);
    free(cursor);
    return SQLITE_OK;
}

static int column_named(sqlite3_stmt *statement, const char *name)
{
    int i = sqlite3_column_count(statement) - 1;
    while (i >= 0 && strcmp(sqlite3_column_name(statement, i), name) != 0)
        i--;
    return i;
}

static int run_bind(const struct cursor *cursor, sqlite3_stmt *statement)
{
    int run = sqlite3_bind_parameter_index(statement, ":run");
    return run ? sqlite3_bind_int64(statement, run, sqlite3_column_int64(cursor->runs, 0))
               : SQLITE_OK;
}

/* SQLITE_DONE if the part has a query after CONDITION, and that finds no row. */
static int condition_check(const struct cursor *cursor, const struct table *table, const char *sql)
{
    const char *condition = strstr(sql, CONDITION);
    if (!condition)
        return SQLITE_OK;
    sqlite3_stmt *query = NULL;
    int code = prepare(table, condition + strlen(CONDITION), &query);
    code = code == SQLITE_OK ? run_bind(cursor, query) : code;
    code = code == SQLITE_OK ? sqlite3_step(query) : code;
    shelf_put(condition + strlen(CONDITION), query);
    return code == SQLITE_ROW ? SQLITE_OK : code;
}

static int part_begin(struct cursor *cursor, struct table *table)
{
    sqlite3_stmt **part = &cursor->parts[cursor->part];
    const char *sql = table->parts[cursor->part]->text;
    int code = condition_check(cursor, table, sql);
    code = code == SQLITE_OK ? prepare(table, sql, part) : code;
    if (code != SQLITE_OK)
        return code;
    for (int i = 0; i < sqlite3_column_count(cursor->names) && i < MAX_COLUMNS; i++)
        cursor->places[i] = column_named(*part, sqlite3_column_name(cursor->names, i));
    return run_bind(cursor, *part);
}

static int run_next(struct cursor *cursor)
{
    cursor->part = 0;
    int code = sqlite3_step(cursor->runs);
    if (code == SQLITE_DONE)
        runs_end(cursor);
    return code == SQLITE_ROW || code == SQLITE_DONE ? SQLITE_OK : code;
}

static int cursor_next(sqlite3_vtab_cursor *base)
{
    struct cursor *cursor = (struct cursor *)base;
    struct table *table = (struct table *)base->pVtab;
    int code = SQLITE_OK;
    cursor->row++;
    depth++;
    while (code == SQLITE_OK && cursor->runs) {
        if (cursor->part == table->count) {
            code = run_next(cursor);
            continue;
        }
        if (!sqlite3_stmt_busy(cursor->parts[cursor->part]))
            code = part_begin(cursor, table);
        if (code == SQLITE_OK)
            code = sqlite3_step(cursor->parts[cursor->part]);
        if (code == SQLITE_DONE)
            code = sqlite3_reset(cursor->parts[cursor->part++]);
        else if (code != SQLITE_ROW)
            table->base.zErrMsg = sqlite3_mprintf("sql/%s: %s", table->parts[cursor->part]->path,
                                                  sqlite3_errmsg(table->db));
    }
    depth--;
    return code == SQLITE_ROW ? SQLITE_OK : code;
}

/* NULL if the current part lacks the column. */
static sqlite3_value *value_of(const struct cursor *cursor, size_t column)
{
    if (column == COLUMN_RUN)
        return sqlite3_column_value(cursor->runs, 0);
    if (column >= MAX_COLUMNS || cursor->places[column] < 0)
        return NULL;
    return sqlite3_column_value(cursor->parts[cursor->part], cursor->places[column]);
}

static int row_keep(struct rows *rows, const struct cursor *cursor)
{
    if (!(rows->count & (rows->count - 1))) {
        void *more =
            reallocarray(rows->values, (2 * rows->count + 1) * rows->columns, sizeof(void *));
        if (!more)
            return SQLITE_NOMEM;
        rows->values = more;
    }
    sqlite3_value **row = rows->values + rows->count++ * rows->columns;
    int code = SQLITE_OK;
    for (size_t i = 0; i < rows->columns; i++) {
        sqlite3_value *value = value_of(cursor, i);
        row[i] = sqlite3_value_dup(value);
        code = value && !row[i] ? SQLITE_NOMEM : code;
    }
    return code;
}

/* Reads the cursor to its end, and leaves its rows with the table. */
static int rows_keep(struct cursor *cursor, struct table *table, int64_t run)
{
    struct rows *rows = calloc(1, sizeof *rows);
    if (!rows)
        return SQLITE_NOMEM;
    *rows = (struct rows){1, statement_number, run, (size_t)sqlite3_column_count(cursor->names)};
    int code = SQLITE_OK;
    while (code == SQLITE_OK && cursor->runs) {
        code = row_keep(rows, cursor);
        code = code == SQLITE_OK ? cursor_next(&cursor->base) : code;
    }
    rows_release(&table->kept);
    table->kept = rows;
    if (code != SQLITE_OK)
        rows_release(&table->kept);
    return code;
}

static int parts_begin(struct cursor *cursor, struct table *table, sqlite3_value *run)
{
    int code = prepare(table, run ? one_run : all_runs, &cursor->runs);
    if (code == SQLITE_OK && run)
        code = sqlite3_bind_value(cursor->runs, 1, run);
    code = code == SQLITE_OK ? prepare(table, table->names, &cursor->names) : code;
    cursor->part = table->count;
    return code == SQLITE_OK ? cursor_next(&cursor->base) : code;
}

static int cursor_filter(sqlite3_vtab_cursor *base, int plan, const char *text, int argc,
                         sqlite3_value **argv)
{
    (void)plan, (void)text;
    struct cursor *cursor = (struct cursor *)base;
    struct table *table = (struct table *)base->pVtab;
    sqlite3_reset(cursor->parts[cursor->part]);
    runs_end(cursor);
    rows_release(&cursor->kept);
    if (!depth || !argc || sqlite3_value_type(argv[0]) != SQLITE_INTEGER)
        return parts_begin(cursor, table, argc ? argv[0] : NULL);

    int64_t run = sqlite3_value_int64(argv[0]);
    if (!table->kept || table->kept->statement != statement_number || table->kept->run != run) {
        int code = parts_begin(cursor, table, argv[0]);
        code = code == SQLITE_OK ? rows_keep(cursor, table, run) : code;
        if (code != SQLITE_OK)
            return code;
    }
    cursor->kept = table->kept;
    cursor->kept->users++;
    cursor->row = 0;
    return SQLITE_OK;
}

static int cursor_ended(sqlite3_vtab_cursor *base)
{
    const struct cursor *cursor = (struct cursor *)base;
    return cursor->kept ? (size_t)cursor->row >= cursor->kept->count : !cursor->runs;
}

static int cursor_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
    const struct cursor *cursor = (struct cursor *)base;
    const struct rows *kept = cursor->kept;
    sqlite3_value *value = kept ? kept->values[(size_t)cursor->row * kept->columns + (size_t)column]
                                : value_of(cursor, (size_t)column);
    if (value)
        sqlite3_result_value(context, value);
    return SQLITE_OK;
}

static int cursor_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *out)
{
    *out = ((struct cursor *)base)->row;
    return SQLITE_OK;
}

void computed_register(struct db *db)
{
    static const sqlite3_module module = {
        .xConnect = table_connect,
        .xDisconnect = table_disconnect,
        .xBestIndex = table_plan,
        .xOpen = cursor_open,
        .xClose = cursor_close,
        .xFilter = cursor_filter,
        .xNext = cursor_next,
        .xEof = cursor_ended,
        .xColumn = cursor_column,
        .xRowid = cursor_rowid,
    };
    for (const struct embedded_file *file = daemon_sql; file->path; file++) {
        char name[NAME_BYTES];
        if (!embedded_is_in(file, "computed"))
            continue;
        stem_of(file, name);
        if (text_starts(name, PRIVATE) && strstr(file->text, "CREATE TABLE"))
            db_check(db, sqlite3_create_module(db->handle, name, &module, (void *)file));
        else
            db_exec(db, file->text);
    }
}
