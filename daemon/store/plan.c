/*
 * plan.c: the retention policy. Over the size budget, the user who holds most loses first, so
 * that one user's flood never evicts another's runs.
 */
#include "daemon/store/plan.h"

#include "daemon/base/memory.h"

struct owner {
    struct planned_run *runs;
    size_t count;
    double bytes; /* of its unpinned runs that are still kept */
};

/* The oldest that may go. One that still waits to be forwarded goes only when no other can. */
static struct planned_run *victim_of(const struct owner *owner)
{
    struct planned_run *waiting = NULL;
    for (struct planned_run *run = owner->runs; run < owner->runs + owner->count; run++) {
        if (run->fate != FATE_KEEP || run->pinned || run->live)
            continue;
        if (!run->unforwarded)
            return run;
        if (!waiting)
            waiting = run;
    }
    return waiting;
}

static void live_runs_stop(const struct owner *owner)
{
    for (struct planned_run *run = owner->runs; run < owner->runs + owner->count; run++)
        if (run->live && !run->pinned)
            run->fate = FATE_FULL;
}

/* `scale` spreads indexes and derived rows over the runs, and discounts the blobs they share. */
static size_t owners_collect(struct planned_run *runs, size_t count, double scale,
                             struct owner *owners)
{
    size_t owner_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || runs[i].uid != runs[i - 1].uid)
            owners[owner_count++].runs = &runs[i];
        struct owner *owner = &owners[owner_count - 1];
        owner->count++;
        if (runs[i].fate == FATE_KEEP && !runs[i].pinned)
            owner->bytes += scale * (double)runs[i].stored_bytes;
    }
    return owner_count;
}

static void size_apply(struct planned_run *runs, size_t count, double budget, double used)
{
    double total = 1;
    double kept = 0;
    for (size_t i = 0; i < count; i++) {
        total += (double)runs[i].stored_bytes;
        kept += runs[i].fate == FATE_KEEP ? (double)runs[i].stored_bytes : 0;
    }
    double scale = used / total;
    used = kept * scale;

    struct owner *owners = memory_require(calloc(count + 1, sizeof *owners));
    size_t owner_count = owners_collect(runs, count, scale, owners);
    while (used > budget && owner_count) {
        struct owner *top = owners;
        for (size_t i = 1; i < owner_count; i++)
            if (owners[i].bytes > top->bytes)
                top = &owners[i];

        struct planned_run *victim = victim_of(top);
        if (victim) {
            victim->fate = FATE_SIZE;
            top->bytes -= scale * (double)victim->stored_bytes;
            used -= scale * (double)victim->stored_bytes;
            continue;
        }
        /* Only live runs are left to it. The others must not pay for those. */
        if (top->bytes > budget)
            live_runs_stop(top);
        used -= top->bytes;
        *top = owners[--owner_count];
    }
    free(owners);
}

void plan_make(struct planned_run *runs, size_t count, const struct retention_limits *limits,
               int64_t used_bytes, int64_t now_us)
{
    for (struct planned_run *run = runs; run < runs + count; run++) {
        bool old = limits->age_us && run->touched_us < now_us - limits->age_us;
        bool held = run->pinned || run->live || run->unforwarded;
        run->fate = old && !held ? FATE_AGE : FATE_KEEP;
    }
    if (limits->bytes && used_bytes > limits->bytes)
        size_apply(runs, count, (double)limits->bytes, (double)used_bytes);
}
