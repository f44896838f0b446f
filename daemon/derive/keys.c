/*
 * keys.c: stores a cache key's components as chunks, each of them once.
 *
 * A chunk ends where its last item's hash says so, not at a fixed count, so that an insertion
 * leaves the other chunks as they were. A long item stands alone: those are the ones that vary.
 */
#include "daemon/derive/keys.h"

#include "daemon/base/functions/functions.h"
#include "daemon/base/functions/regex.h"
#include "daemon/base/functions/work.h"
#include "daemon/base/json/scan.h"

#include <inttypes.h>

enum {
    CHUNK_MAX_ITEMS = 64, /* the view cache_components counts on this */
    CHUNK_MEAN_ITEMS = 16,
    CHUNK_LONG_ITEM_BYTES = 256
};

/* Appends each chunk as a minified array and a NUL. False unless `list` is an array of strings. */
static bool chunks_cut(struct span list, struct buf *chunks)
{
    struct json_scan scan = json_scan_of(list);
    size_t items = 0;
    do {
        struct span item;
        scan.p++;
        if (!json_scan_value(&scan, 1, &item) || item.data[0] != '"')
            return false;
        bool is_long = item.len >= CHUNK_LONG_ITEM_BYTES;
        if (is_long || items == CHUNK_MAX_ITEMS)
            items = 0;
        if (!items && chunks->len)
            buf_append(chunks, "]", sizeof "]");
        buf_putc(chunks, items ? ',' : '[');
        buf_append(chunks, item.data, item.len);
        items = is_long || XXH3_64bits(item.data, item.len) % CHUNK_MEAN_ITEMS == 0 ? 0 : items + 1;
        scan.p += strspn(scan.p, " \t\r\n");
    } while (*scan.p == ',');
    buf_append(chunks, "]", sizeof "]");
    return true;
}

static int64_t chunk_store(struct db *db, int64_t run_id, struct span items)
{
    XXH128_canonical_t digest = digest_of(items);
    struct span key = {(const char *)digest.digest, sizeof digest};
    int64_t id = db_run(db, "chunk_in_run", "bi", key, run_id);
    if (id)
        return id;
    db_run(db, "chunk_add", "bt", key, items);
    return db_run(db, "chunk_use", "bi", key, run_id);
}

static void sql_store_key(sqlite3_context *context, int argc, sqlite3_value **argv)
{
    (void)argc;
    struct db *db = sqlite3_user_data(context);
    struct span list = span_of((const char *)sqlite3_value_text(argv[1]));
    if (!list.data || *list.data != '[' || !work_charge_call(context, (int64_t)list.len))
        return;

    struct buf chunks = {0};
    struct buf ids = {0};
    buf_reserve(&chunks, list.len);
    if (chunks_cut(list, &chunks)) {
        for (size_t at = 0; at < chunks.len && !chunks.failed && !db->error;) {
            struct span items = span_of(chunks.data + at);
            buf_printf(&ids, "%c%" PRId64, at ? ',' : '[',
                       chunk_store(db, sqlite3_value_int64(argv[0]), items));
            at += items.len + 1;
        }
        buf_putc(&ids, ']');
        ids.failed |= chunks.failed;
        function_return_text(context, &ids);
    }
    buf_free(&chunks);
    if (db->error)
        sqlite3_result_error_code(context, db->error);
}

int keys_register(struct db *db)
{
    return sqlite3_create_function(db->handle, "store_key", 2, SQLITE_UTF8 | SQLITE_DIRECTONLY, db,
                                   sql_store_key, NULL, NULL);
}
