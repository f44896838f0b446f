/* blob_functions.c: the SQL functions that make a raw event whole again. */
#include "daemon/store/blob_functions.h"

#include "common/str.h"
#include "daemon/base/json/scan.h"

#include <stdlib.h>

enum blob_found {
    BLOB_FOUND,
    BLOB_ABSENT,
    BLOB_FAILED
};

/* Appends a blob. A failure is set on `context`, and does not stick to the connection. */
static enum blob_found blob_append(sqlite3_context *context, int64_t id, struct buf *out)
{
    struct blobs *blobs = sqlite3_user_data(context);
    struct db *db = blobs_db(blobs);
    bool found = blobs_get(blobs, id, out);
    if (!db->error)
        return found ? BLOB_FOUND : BLOB_ABSENT;
    sqlite3_result_error(context, db->message, -1);
    sqlite3_result_error_code(context, db->error);
    db->error = 0;
    return BLOB_FAILED;
}

/* Takes `text`. */
static void result_text(sqlite3_context *context, struct buf *text)
{
    if (buf_reserve(text, 0) < 0) {
        sqlite3_result_error_nomem(context);
        buf_free(text);
        return;
    }
    /* Known to end in a NUL, which spares SQLite a copy when it needs one. */
    text->data[text->len] = '\0';
    sqlite3_result_text(context, text->data, -1, free);
}

static void sql_whole_payload(sqlite3_context *context, int argc, sqlite3_value **argv)
{
    (void)argc;
    struct buf text = {0};
    if (sqlite3_value_type(argv[1]) == SQLITE_NULL)
        sqlite3_result_value(context, argv[0]);
    else if (blob_append(context, sqlite3_value_int64(argv[1]), &text) == BLOB_FOUND)
        result_text(context, &text);
    else
        buf_free(&text);
}

static void sql_blob_bytes(sqlite3_context *context, int argc, sqlite3_value **argv)
{
    (void)argc;
    struct buf bytes = {0};
    if (sqlite3_value_type(argv[0]) != SQLITE_NULL &&
        blob_append(context, sqlite3_value_int64(argv[0]), &bytes) == BLOB_FOUND)
        sqlite3_result_blob64(context, bytes.data, bytes.len, free);
    else
        buf_free(&bytes);
}

static void sql_whole_data(sqlite3_context *context, int argc, sqlite3_value **argv)
{
    (void)argc;
    const char *lifts = (const char *)sqlite3_value_text(argv[1]);
    const char *data = lifts ? (const char *)sqlite3_value_text(argv[0]) : NULL;
    if (!data) {
        sqlite3_result_value(context, argv[0]);
        return;
    }

    size_t len = strlen(data);
    size_t copied = 0;
    struct buf whole = {0};
    for (char *end; *lifts == '[' || *lifts == ','; lifts = end) {
        size_t offset = strtoul(lifts + 1, &end, 10);
        if (offset < copied || offset > len || !text_starts(data + offset, BLOB_MARK))
            break;
        char *close;
        int64_t id = strtoll(data + offset + strlen(BLOB_MARK), &close, 10);
        buf_append(&whole, data + copied, offset - copied);
        enum blob_found found = blob_append(context, id, &whole);
        if (found == BLOB_FAILED) {
            buf_free(&whole);
            return;
        }
        copied = found == BLOB_FOUND ? (size_t)(close - data) + (*close == '}') : offset;
    }
    buf_append(&whole, data + copied, len - copied);
    result_text(context, &whole);
}

static void sql_json_repair(sqlite3_context *context, int argc, sqlite3_value **argv)
{
    (void)argc;
    struct buf repaired = {0};
    const char *text = (const char *)sqlite3_value_text(argv[0]);
    if (text && json_repair(&repaired, (struct span){text, (size_t)sqlite3_value_bytes(argv[0])}))
        result_text(context, &repaired);
    else
        buf_free(&repaired);
}

void blob_functions_register(struct blobs *blobs)
{
    static const struct {
        const char *name;
        int argc;
        void (*call)(sqlite3_context *, int, sqlite3_value **);
    } functions[] = {
        {"whole_payload", 2, sql_whole_payload},
        {"whole_data", 2, sql_whole_data},
        {"blob_bytes", 1, sql_blob_bytes},
        {"json_repair", 1, sql_json_repair},
    };
    struct db *db = blobs_db(blobs);
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
        db_check(db, sqlite3_create_function(db->handle, functions[i].name, functions[i].argc,
                                             SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS,
                                             blobs, functions[i].call, NULL, NULL));
}
