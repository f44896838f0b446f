/* users.c: tells a user's own files from those of installed packages and the standard library. */
#include "daemon/base/functions/users.h"

#include "common/str.h"
#include "daemon/base/functions/regex.h"

#include <string.h>

static void sql_is_users(sqlite3_context *context, int argc, sqlite3_value **argv)
{
    (void)argc;
    static const char *const installed[] = {
        "site-packages/", "dist-packages/",  "/lib/python3",    "/lib64/python3", "/usr/include/",
        "/usr/lib/",      "site-packages\\", "/torch/_dynamo/", "/torch/nn/",     "/torch/optim/",
    };
    const char *file = (const char *)sqlite3_value_text(argv[0]);
    bool own =
        file && (*file != '<' || text_starts(file, "<ipython") || text_starts(file, "<stdin"));
    for (size_t i = 0; own && i < sizeof installed / sizeof *installed; i++)
        own = !strstr(file, installed[i]);
    sqlite3_result_int(context, own);
}

int users_register(sqlite3 *db)
{
    return sqlite3_create_function(db, "is_users", 1, FUNCTION_PURE, NULL, sql_is_users, NULL,
                                   NULL);
}
