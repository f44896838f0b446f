/* intake.c: reads a socket, and keeps the unfinished frame in memory or on disk. Loop only. */
#include "daemon/ingest/intake.h"

#include "daemon/base/memory.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    SMALL_REMAINDER_BYTES = 8 << 10, /* kept outside the budget */
    READ_LEAST_BYTES = 8 << 10,
    READ_MOST_BYTES = FLOW_SCRATCH_BYTES - SMALL_REMAINDER_BYTES,
    READ_ALL_BYTES = 8 << 20, /* one turn of every connection */
    MEMORY_ALL_BYTES = 8 << 20,
    /* The budget is sized for disk. Bytes that a full disk leaves in memory weigh more. */
    UNSPILLED_WEIGHT = 32,
};

static size_t intake_len(const struct intake *intake)
{
    return intake->spill.len + intake->held.len;
}

bool intake_may_read(struct intake *intake)
{
    bool grows = intake_len(intake) > SMALL_REMAINDER_BYTES && !intake->is_whole && !intake->at_end;
    return !grows || claim_may_grow(intake->budget, &intake->claim);
}

static size_t socket_read(struct intake *intake, char *into, size_t most)
{
    ssize_t got = read(intake->fd, into, most);
    if (got < 0 && (errno == EAGAIN || errno == EINTR))
        return 0;
    intake->at_end = got <= 0;
    intake->read_bytes += got > 0 ? (uint64_t)got : 0;
    return got > 0 ? (size_t)got : 0;
}

static size_t read_share(const struct intake *intake)
{
    size_t share = READ_ALL_BYTES / (size_t)intake->budget->connections;
    if (share > READ_MOST_BYTES)
        return READ_MOST_BYTES;
    return share < READ_LEAST_BYTES ? READ_LEAST_BYTES : share;
}

/* Reads more of a large frame. Returns whether it may now be whole. */
static bool frame_extend(struct intake *intake)
{
    struct buf *held = &intake->held;
    size_t needed = intake->needed_bytes;
    size_t most = needed ? needed - intake_len(intake) : read_share(intake);
    if (most > READ_MOST_BYTES)
        most = READ_MOST_BYTES;
    intake->failed = buf_reserve(held, most) < 0;
    if (intake->failed)
        return false;
    char *fresh = held->data + held->len;
    size_t got = socket_read(intake, fresh, most);
    held->len += got;
    if (intake->at_end)
        return true;
    if (needed)
        return intake_len(intake) >= needed;
    return memchr(fresh, '\n', got) || intake_len(intake) > COMPILOG_MAX_LINE_BYTES;
}

struct span intake_read(struct intake *intake)
{
    struct buf *held = &intake->held;
    if (intake->is_whole || intake->at_end)
        return memory_span(held);
    if (intake_len(intake) <= SMALL_REMAINDER_BYTES) {
        char *scratch = intake->budget->flow->scratch;
        memcpy(scratch, buf_text(held), held->len);
        size_t got = socket_read(intake, scratch + held->len, read_share(intake));
        return (struct span){scratch, held->len + got};
    }
    if (!frame_extend(intake))
        return span_of(NULL);
    intake->failed = !spill_restore(&intake->spill, held);
    return intake->failed ? span_of(NULL) : memory_span(held);
}

static void claim_restate(struct intake *intake, bool finished)
{
    struct budget *budget = intake->budget;
    size_t weight = 1;
    bool large = intake_len(intake) > SMALL_REMAINDER_BYTES;
    int64_t others = budget->memory_bytes - intake->claim.memory_bytes;
    /* A lone large frame stays in memory, where it must end up anyway. */
    bool crowded = others > 0 && others + (int64_t)intake->held.len > MEMORY_ALL_BYTES;
    if (large && !intake->is_whole && (crowded || intake->spill.len) &&
        !spill_add(&intake->spill, budget->spill_directory, &intake->held))
        weight = UNSPILLED_WEIGHT;
    if (intake->is_whole)
        weight = UNSPILLED_WEIGHT;

    size_t in_memory = large ? intake->held.len : 0;
    budget->memory_bytes = others + (int64_t)in_memory;
    intake->claim.memory_bytes = (int64_t)in_memory;
    claim_update(budget, &intake->claim, (int64_t)(intake->spill.len + weight * in_memory),
                 finished);
}

void intake_keep(struct intake *intake, struct span input, size_t used)
{
    if (input.data && (used || input.data != intake->held.data)) {
        struct buf rest = {0};
        if (used < input.len) {
            buf_append(&rest, input.data + used, input.len - used);
            memory_span(&rest);
        }
        buf_free(&intake->held);
        intake->held = rest;
    }
    claim_restate(intake, used > 0);
}

size_t intake_unread(const struct intake *intake)
{
    int unread = 0;
    ioctl(intake->fd, FIONREAD, &unread);
    return intake_len(intake) + (size_t)unread < intake->needed_bytes ? 0 : (size_t)unread;
}

void intake_drop(struct intake *intake)
{
    spill_drop(&intake->spill);
    buf_free(&intake->held);
    claim_restate(intake, true);
}
