/* functions.c: the SQL functions that help to store long values once, and the list of all. */
#include "daemon/base/functions/functions.h"

#include "daemon/base/functions/linear.h"
#include "daemon/base/functions/regex.h"
#include "daemon/base/functions/users.h"
#include "daemon/base/json/scan.h"

#include <xxhash.h>

/* The cache_components view counts on the first of these. */
#define CHUNK_MAX_ITEMS 64
#define CHUNK_MEAN_ITEMS 16
#define CHUNK_LONG_ITEM_BYTES 256

static void sql_digest(sqlite3_context *context, int argc, sqlite3_value **argv)
{
    (void)argc;
    const unsigned char *text = sqlite3_value_text(argv[0]);
    if (!text)
        return;
    XXH128_canonical_t digest;
    XXH128_canonicalFromHash(&digest, XXH3_128bits(text, (size_t)sqlite3_value_bytes(argv[0])));
    sqlite3_result_blob(context, &digest, sizeof digest, SQLITE_TRANSIENT);
}

/*
 * Regroups a JSON array of strings as a minified array of shorter arrays; NULL for other text.
 * A chunk ends where its last item's hash says so, not at a fixed count, so that an insertion
 * leaves the other chunks as they were. A long item stands alone: those are the ones that vary.
 */
static void sql_json_chunks(sqlite3_context *context, int argc, sqlite3_value **argv)
{
    (void)argc;
    const char *text = (const char *)sqlite3_value_text(argv[0]);
    if (!text || *text != '[')
        return;

    struct json_scan scan = json_scan_of((struct span){text, (size_t)sqlite3_value_bytes(argv[0])});
    struct buf out = {0};
    size_t items = 0;
    do {
        struct span item;
        scan.p++;
        if (!json_scan_value(&scan, 1, &item) || item.data[0] != '"') {
            buf_free(&out);
            return;
        }
        bool is_long = item.len >= CHUNK_LONG_ITEM_BYTES;
        if (is_long || items == CHUNK_MAX_ITEMS)
            items = 0;
        buf_puts(&out, out.len == 0 ? "[[" : items == 0 ? "],[" : ",");
        buf_append(&out, item.data, item.len);
        items = is_long || XXH3_64bits(item.data, item.len) % CHUNK_MEAN_ITEMS == 0 ? 0 : items + 1;
        scan.p += strspn(scan.p, " \t\r\n");
    } while (*scan.p == ',');
    buf_puts(&out, "]]");
    function_return_text(context, &out);
}

int functions_register(sqlite3 *db)
{
    int result = regex_register(db);
    if (result == SQLITE_OK)
        result = linear_register(db);
    if (result == SQLITE_OK)
        result = users_register(db);
    if (result == SQLITE_OK)
        result =
            sqlite3_create_function(db, "digest", 1, FUNCTION_PURE, NULL, sql_digest, NULL, NULL);
    if (result == SQLITE_OK)
        result = sqlite3_create_function(db, "json_chunks", 1, FUNCTION_PURE, NULL, sql_json_chunks,
                                         NULL, NULL);
    return result;
}
