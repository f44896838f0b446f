/*
 * keys.c: a chunk ends where its last item's hash says so, not at a fixed count, so that an
 * insertion leaves the other chunks as they were. A long item stands alone: those are what varies.
 */
#include "daemon/derive/keys.h"

#include "common/json_scan.h"
#include "daemon/base/functions/functions.h"
#include "daemon/base/memory.h"

#include <inttypes.h>

enum {
    CHUNK_MAX_ITEMS = 64, /* the view cache_components counts on this */
    CHUNK_MEAN_ITEMS = 16,
    CHUNK_LONG_ITEM_BYTES = 256
};

/* Appends each chunk as a minified array and a NUL, if `list` is an array of strings. */
static void chunks_cut(struct span list, struct buf *chunks)
{
    struct json_scan scan = json_scan_of(list);
    buf_reserve(chunks, list.len);
    for (size_t items = 0; list.data && json_scan_item(&scan, !chunks->len);) {
        struct span item;
        if (!json_scan_value(&scan, 1, &item) || item.data[0] != '"') {
            buf_clear(chunks);
            return;
        }
        bool is_long = item.len >= CHUNK_LONG_ITEM_BYTES;
        if (is_long || items == CHUNK_MAX_ITEMS)
            items = 0;
        if (!items && chunks->len)
            buf_append(chunks, "]", sizeof "]");
        buf_putc(chunks, items ? ',' : '[');
        buf_append(chunks, item.data, item.len);
        items = is_long || XXH3_64bits(item.data, item.len) % CHUNK_MEAN_ITEMS == 0 ? 0 : items + 1;
    }
    if (memory_span(chunks).len)
        buf_append(chunks, "]", sizeof "]");
}

void key_tell(struct reading *record, struct span list)
{
    struct buf chunks = {0};
    chunks_cut(list, &chunks);
    for (size_t at = 0; at < memory_span(&chunks).len; at += strlen(chunks.data + at) + 1)
        FACT(record, "chunk(items)", chunks.data + at);
    if (chunks.len)
        FACT(record, "chunk(items)", NULL);
    buf_free(&chunks);
}

static void chunk_store(struct keys *keys, struct span items, struct buf *ids)
{
    int64_t run_id = rules_value(rules_variable(keys->rules, "run_id")).integer;
    XXH128_canonical_t digest = digest_of(items);
    struct span key = {(const char *)digest.digest, sizeof digest};
    int64_t id = db_run(keys->db, "chunk_in_run", "bi", key, run_id);
    if (!id) {
        db_run(keys->db, "chunk_add", "bt", key, items);
        id = db_run(keys->db, "chunk_use", "bi", key, run_id);
    }
    buf_printf(ids, "%c%" PRId64, ids->len ? ',' : '[', id);
}

/* One with no items ends the key. */
static void chunk_take(void *context, const struct value *values)
{
    struct keys *keys = context;
    if (values[0].text) {
        chunk_store(keys, (struct span){values[0].text, values[0].len}, &keys->ids);
        return;
    }
    buf_putc(&keys->ids, ']');
    rules_keep(keys->rules, rules_variable(keys->rules, "chunks"),
               value_of_text(memory_span(&keys->ids).data));
}

static void sql_store_key(sqlite3_context *context, int argc, sqlite3_value **argv)
{
    (void)argc;
    struct buf chunks = {0};
    struct buf ids = {0};
    chunks_cut(function_text(argv[0]), &chunks);
    for (size_t at = 0; at < memory_span(&chunks).len; at += strlen(chunks.data + at) + 1)
        chunk_store(sqlite3_user_data(context), span_of(chunks.data + at), &ids);
    if (ids.len) {
        buf_putc(&ids, ']');
        function_return_text(context, &ids);
    }
    buf_free(&chunks);
}

void keys_define(struct keys *keys, struct db *db, struct rules *rules)
{
    *keys = (struct keys){db, rules, {0}};
    rules_define(rules, "chunk", chunk_take, keys);
    db_check(db,
             sqlite3_create_function(db->handle, "store_key", 1, SQLITE_UTF8 | SQLITE_DIRECTONLY,
                                     keys, sql_store_key, NULL, NULL));
}
