/*
 * work.c: the count of work. Each thread has its own, which callbacks deep in SQLite can reach.
 * Opcodes are counted as they run. SQLite's own functions are counted by what they allocate.
 */
#include "daemon/base/functions/work.h"

#include "common/clock.h"

enum {
    OPCODES_PER_CHECK = 100,
    WORK_PER_OPCODE = 30,
    /* Smaller ones include pages, whose number depends on what the cache holds. */
    COUNTED_ALLOCATION_BYTES = 8192,
    ALLOCATED_BYTES_PER_WORK = 2
};

static _Thread_local struct {
    int64_t done;
    int64_t limit;
    int64_t cpu_until_us;
    int64_t next_look_us; /* the CPU clock is a system call, and the steady one is not */
} work;

static sqlite3_mem_methods plain;

static void allocation_count(int bytes)
{
    if (bytes >= COUNTED_ALLOCATION_BYTES)
        work.done += bytes / ALLOCATED_BYTES_PER_WORK;
}

static void *counted_malloc(int bytes)
{
    allocation_count(bytes);
    return plain.xMalloc(bytes);
}

static void *counted_realloc(void *old, int bytes)
{
    allocation_count(bytes - plain.xSize(old));
    return plain.xRealloc(old, bytes);
}

void work_count_allocations(void)
{
    sqlite3_config(SQLITE_CONFIG_GETMALLOC, &plain);
    sqlite3_mem_methods counted = plain;
    counted.xMalloc = counted_malloc;
    counted.xRealloc = counted_realloc;
    sqlite3_config(SQLITE_CONFIG_MALLOC, &counted);
}

static bool cpu_is_spent(void)
{
    if (!work.cpu_until_us || clock_read_us(CLOCK_MONOTONIC_COARSE) < work.next_look_us)
        return false;
    int64_t left_us = work.cpu_until_us - clock_read_us(CLOCK_THREAD_CPUTIME_ID);
    work.next_look_us = clock_read_us(CLOCK_MONOTONIC_COARSE) + left_us;
    return left_us <= 0;
}

static int opcodes_ran(void *context)
{
    (void)context;
    return !work_charge((int64_t)OPCODES_PER_CHECK * WORK_PER_OPCODE) || cpu_is_spent();
}

void work_watch(sqlite3 *db, int64_t limit, int64_t cpu_us)
{
    work.done = work.next_look_us = 0;
    work.limit = limit;
    work.cpu_until_us = cpu_us ? clock_read_us(CLOCK_THREAD_CPUTIME_ID) + cpu_us : 0;
    sqlite3_progress_handler(db, OPCODES_PER_CHECK, opcodes_ran, NULL);
}

void work_unwatch(sqlite3 *db)
{
    work.limit = work.cpu_until_us = 0;
    sqlite3_progress_handler(db, 0, NULL, NULL);
}

int64_t work_done(void)
{
    return work.done;
}

bool work_charge(int64_t units)
{
    work.done += units;
    return !work.limit || work.done <= work.limit;
}

bool work_charge_call(sqlite3_context *context, int64_t units)
{
    if (work_charge(units))
        return true;
    sqlite3_result_error_code(context, SQLITE_INTERRUPT);
    return false;
}
