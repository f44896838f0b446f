/*
 * sqlite.c: writes a run as a database of its own, with a plain table in place of most views.
 * Every value is whole, so any SQLite tool gives the answers that `compilog sql` does.
 */
#include "client/export/export.h"

#include "client/export/target.h"
#include "common/memory.h"
#include "common/print.h"

#include <errno.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>

enum {
    GROUP_EVENTS = 20000,
    UNPAGED_TIMEOUT_MS = 3600 * 1000,
};

struct copy {
    const struct export_job *job;
    sqlite3 *db;
    sqlite3_stmt *insert;
    json_t *columns;
    struct buf blob;
};

static int fail(const struct copy *copy)
{
    print_failure("cannot write %s: %s", copy->job->path, sqlite3_errmsg(copy->db));
    return -EIO;
}

/* A name cannot be bound, so it replaces the word VIEW. All names are built into the program. */
static char *statement_for(const char *path, const char *view)
{
    const char *text = query_text(path);
    const char *word = strstr(text, "VIEW");
    return memory_format("%.*s%s%s", (int)(word - text), text, view, word + strlen("VIEW"));
}

static int keep_columns(void *context, json_t *names)
{
    ((struct copy *)context)->columns = json_incref(names);
    return 0;
}

static bool has_column(const struct copy *copy, const char *name)
{
    for (size_t i = 0; i < json_array_size(copy->columns); i++)
        if (strcmp(json_string_value(json_array_get(copy->columns, i)), name) == 0)
            return true;
    return false;
}

static int create_table(struct copy *copy, const char *view)
{
    sqlite3_str *create = sqlite3_str_new(copy->db);
    sqlite3_str *insert = sqlite3_str_new(copy->db);
    sqlite3_str_appendf(create, "CREATE TABLE \"%w\" (", view);
    sqlite3_str_appendf(insert, "INSERT INTO \"%w\" VALUES (", view);
    for (size_t i = 0, count = json_array_size(copy->columns); i < count; i++) {
        const char *name = json_string_value(json_array_get(copy->columns, i));
        const char *after = i + 1 < count ? ", " : ")";
        sqlite3_str_appendf(create, "\"%w\"%s%s", name,
                            strcmp(name, "id") == 0 ? " INTEGER PRIMARY KEY" : "", after);
        sqlite3_str_appendf(insert, "?%s", after);
    }
    char *create_sql = memory_check(sqlite3_str_finish(create));
    char *insert_sql = memory_check(sqlite3_str_finish(insert));
    bool ok = sqlite3_exec(copy->db, create_sql, NULL, NULL, NULL) == SQLITE_OK &&
              sqlite3_prepare_v2(copy->db, insert_sql, -1, &copy->insert, NULL) == SQLITE_OK;
    sqlite3_free(create_sql);
    sqlite3_free(insert_sql);
    return ok ? 0 : fail(copy);
}

static int bind_value(struct copy *copy, int index, const json_t *value)
{
    if (json_is_integer(value))
        return sqlite3_bind_int64(copy->insert, index, json_integer_value(value));
    if (json_is_real(value))
        return sqlite3_bind_double(copy->insert, index, json_real_value(value));
    if (json_is_string(value))
        return sqlite3_bind_text64(copy->insert, index, json_string_value(value),
                                   json_string_length(value), SQLITE_STATIC, SQLITE_UTF8);
    if (export_bytes(value, &copy->blob))
        return sqlite3_bind_blob64(copy->insert, index, copy->blob.data, copy->blob.len,
                                   SQLITE_TRANSIENT);
    return sqlite3_bind_null(copy->insert, index);
}

static int insert_row(void *context, const json_t *row)
{
    struct copy *copy = context;
    for (size_t i = 0; i < json_array_size(copy->columns); i++) {
        const char *name = json_string_value(json_array_get(copy->columns, i));
        if (bind_value(copy, (int)i + 1, json_object_get(row, name)) != SQLITE_OK)
            return fail(copy);
    }
    int err = sqlite3_step(copy->insert) == SQLITE_DONE ? 0 : fail(copy);
    sqlite3_reset(copy->insert);
    return err;
}

static int copy_once(struct copy *copy, const char *sql, int64_t first, int64_t last)
{
    query_set_timeout(copy->job->session, UNPAGED_TIMEOUT_MS);
    json_t *params = json_pack("{s:I, s:I, s:I}", "run", (json_int_t)copy->job->run_id, "first",
                               (json_int_t)first, "last", (json_int_t)last);
    int err = export_rows(copy->job, sql, params, insert_row, copy);
    query_set_timeout(copy->job->session, 0);
    return err;
}

/* A view with no id to page by is read for a few processes at a time. */
static int copy_by_process(struct copy *copy, const char *sql)
{
    const json_t *processes = copy->job->processes;
    int64_t first = 0;
    int64_t events = 0;
    int err = 0;
    for (size_t i = 0; !err && i < json_array_size(processes); i++) {
        const json_t *process = json_array_get(processes, i);
        events += row_integer(process, "event_count");
        if (events < GROUP_EVENTS && i + 1 < json_array_size(processes))
            continue;
        err = copy_once(copy, sql, first, row_integer(process, "id"));
        first = row_integer(process, "id") + 1;
        events = 0;
    }
    return err;
}

static int copy_rows(struct copy *copy, const char *view)
{
    bool is_runs = !has_column(copy, "run_id");
    bool by_id = !is_runs && has_column(copy, "id");
    bool at_once = is_runs || (!by_id && !has_column(copy, "process_id"));
    char *sql = statement_for(is_runs   ? "export/view_of_run.sql"
                              : at_once ? "export/view_at_once.sql"
                              : by_id   ? "export/view_by_id.sql"
                                        : "export/view_by_process.sql",
                              view);
    int err = at_once ? copy_once(copy, sql, 0, 0)
              : by_id ? export_pages(copy->job, sql, insert_row, copy)
                      : copy_by_process(copy, sql);
    free(sql);
    return err;
}

static int execute(struct copy *copy, const char *path)
{
    return sqlite3_exec(copy->db, query_text(path), NULL, NULL, NULL) == SQLITE_OK ? 0 : fail(copy);
}

/* Makes a table with the columns of `source`, a view or a query in brackets, for insert_row(). */
static int begin_table(struct copy *copy, const char *name, const char *source)
{
    sqlite3_finalize(copy->insert);
    json_decref(copy->columns);
    copy->insert = NULL;
    copy->columns = NULL;
    char *sql = statement_for("export/view_columns.sql", source);
    struct query_sink sink = {.columns = keep_columns, .context = copy};
    int err = query_stream(copy->job->session, sql, json_pack("{s:n}", "run"), &sink);
    free(sql);
    if (err < 0)
        print_note_lines(query_error(copy->job->session));
    return err ? err : create_table(copy, name);
}

static int copy_query(struct copy *copy, const char *name, const char *path)
{
    char *source = memory_format("(%s)", query_text(path));
    int err = begin_table(copy, name, source);
    free(source);
    return err ? err : copy_once(copy, query_text(path), 0, 0);
}

static int copy_configs(struct copy *copy)
{
    int err = copy_query(copy, "config_uses", "export/config_uses.sql");
    err = err ? err : copy_query(copy, "config_settings", "export/config_settings.sql");
    return err ? err : execute(copy, "export/configs.sql");
}

static int copy_view(struct copy *copy, const char *view)
{
    if (strcmp(view, "configs") == 0)
        return copy_configs(copy);
    int err = begin_table(copy, view, view);
    return err ? err : copy_rows(copy, view);
}

static int copy_views(struct copy *copy)
{
    int err = execute(copy, "export/begin.sql");
    err = err ? err : copy_view(copy, "gaps");
    for (const struct embedded_file *file = client_sql; !err && file->path; file++) {
        if (!embedded_is_in(file, "views"))
            continue;
        const char *name = embedded_name(file);
        char *view = memory_format("%.*s", (int)strcspn(name, "."), name);
        err = copy_view(copy, view);
        free(view);
    }
    if (!err && sqlite3_exec(copy->db, "COMMIT", NULL, NULL, NULL) != SQLITE_OK)
        err = fail(copy);
    return err;
}

int export_sqlite(const struct export_job *job)
{
    struct target target;
    struct copy copy = {.job = job};
    int err = target_open_named(&target, job->path);
    if (err < 0)
        return err;
    if (!target.temporary_path) {
        print_failure("a database cannot go to a pipe or a device, so -o must name a file");
        return target_close(&target, -EINVAL);
    }
    /* SQLite would take a name that starts with "file:" for a URI. */
    char *path =
        memory_format("%s%s", target.temporary_path[0] == '/' ? "" : "./", target.temporary_path);
    err = sqlite3_open(path, &copy.db) == SQLITE_OK ? copy_views(&copy) : fail(&copy);
    sqlite3_finalize(copy.insert);
    json_decref(copy.columns);
    sqlite3_close(copy.db);
    buf_free(&copy.blob);
    free(path);
    return target_close(&target, export_verify(job, err));
}
