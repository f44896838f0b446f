/* work.c: the count of work. Each thread has its own, which callbacks deep in SQLite can reach. */
#include "daemon/base/functions/work.h"

static _Thread_local int64_t done;
static _Thread_local int64_t allowed;

void work_start(int64_t limit)
{
    done = 0;
    allowed = limit;
}

int64_t work_done(void)
{
    return done;
}

bool work_charge(int64_t units)
{
    done += units;
    return !allowed || done <= allowed;
}

bool work_charge_call(sqlite3_context *context, int64_t units)
{
    if (work_charge(units))
        return true;
    sqlite3_result_error_code(context, SQLITE_INTERRUPT);
    return false;
}
