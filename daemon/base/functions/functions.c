/* functions.c: digest(), and the list of all the SQL functions. */
#include "daemon/base/functions/functions.h"

#include "daemon/base/functions/linear.h"
#include "daemon/base/functions/regex.h"
#include "daemon/base/functions/users.h"

XXH128_canonical_t digest_of(struct span text)
{
    XXH128_canonical_t digest;
    XXH128_canonicalFromHash(&digest, XXH3_128bits(text.data, text.len));
    return digest;
}

static void sql_digest(sqlite3_context *context, int argc, sqlite3_value **argv)
{
    (void)argc;
    const char *text = (const char *)sqlite3_value_text(argv[0]);
    if (!text)
        return;
    XXH128_canonical_t digest =
        digest_of((struct span){text, (size_t)sqlite3_value_bytes(argv[0])});
    sqlite3_result_blob(context, &digest, sizeof digest, SQLITE_TRANSIENT);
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
    return result;
}
