/*
 * parts.c: a part is an ordinary blob that its run uses, so retention needs to know nothing of
 * this, and a kill leaves at worst some parts that go with their run.
 * Such a payload is also repaired here, a part at a time, since that takes long and triples it.
 */
#include "daemon/store/parts.h"

#include "common/utf8.h"
#include "daemon/base/memory.h"

#include <inttypes.h>

enum {
    PART_BYTES = 2 << 20,
    UTF8_MOST_CONTINUATIONS = 3
};

struct part {
    int64_t id; /* as it was sent */
    int64_t repaired_id;
    size_t repaired_bytes;
};

/* It ends between two characters. */
static struct span part_at(struct span payload, size_t offset)
{
    struct span part = {payload.data + offset, payload.len - offset};
    if (part.len <= PART_BYTES)
        return part;
    for (part.len = PART_BYTES; part.len >= PART_BYTES - UTF8_MOST_CONTINUATIONS; part.len--)
        if ((part.data[part.len] & 0xc0) != 0x80)
            return part;
    return (struct span){part.data, PART_BYTES};
}

static struct part part_store(struct blobs *blobs, struct span bytes, struct blob_use use)
{
    int64_t id = blobs_put(blobs, bytes, use);
    if (utf8_clean_bytes(bytes.data, bytes.len) == bytes.len)
        return (struct part){id, id, bytes.len};
    struct buf repaired = {0};
    utf8_repair(&repaired, bytes.data, bytes.len);
    struct part part = {id, blobs_put(blobs, memory_span(&repaired), use), repaired.len};
    buf_free(&repaired);
    return part;
}

void parts_advance(struct parts *parts, struct blobs *blobs, struct span payload,
                   struct blob_use use)
{
    struct span bytes = part_at(payload, parts->done_bytes);
    struct part part = part_store(blobs, bytes, use);
    buf_append(&parts->list, &part, sizeof part);
    memory_span(&parts->list);
    parts->done_bytes += bytes.len;
}

/* Retention may have taken a part that went ahead. */
static struct part part_get(const struct parts *parts, size_t index, struct blobs *blobs,
                            struct span bytes, struct blob_use use)
{
    struct part part;
    if (index >= parts->list.len / sizeof part)
        return part_store(blobs, bytes, use);
    memcpy(&part, parts->list.data + index * sizeof part, sizeof part);
    bool kept = blobs_reuse(blobs, part.id, use) && blobs_reuse(blobs, part.repaired_id, use);
    return kept ? part : part_store(blobs, bytes, use);
}

static int64_t list_store(struct blobs *blobs, struct buf *ids, size_t bytes, struct blob_use use)
{
    struct db *db = blobs_db(blobs);
    buf_putc(ids, ']');
    db_run(db, "parts_add", "ib", (int64_t)bytes, memory_span(ids));
    int64_t id = sqlite3_last_insert_rowid(db->handle);
    blobs_reuse(blobs, id, use);
    return id;
}

int64_t parts_finish(const struct parts *parts, struct blobs *blobs, struct span payload,
                     struct blob_use use, int64_t *original_id)
{
    struct buf ids = {0};
    struct buf repaired_ids = {0};
    size_t repaired_bytes = 0;
    for (size_t i = 0, offset = 0; offset < payload.len; i++) {
        struct span bytes = part_at(payload, offset);
        struct part part = part_get(parts, i, blobs, bytes, use);
        buf_printf(&ids, "%c%" PRId64, i ? ',' : '[', part.id);
        buf_printf(&repaired_ids, "%c%" PRId64, i ? ',' : '[', part.repaired_id);
        repaired_bytes += part.repaired_bytes;
        offset += bytes.len;
    }
    *original_id = repaired_bytes == payload.len ? 0 : list_store(blobs, &ids, payload.len, use);
    int64_t id = list_store(blobs, &repaired_ids, repaired_bytes, use);
    buf_free(&ids);
    buf_free(&repaired_ids);
    return id;
}

void parts_free(struct parts *parts)
{
    buf_free(&parts->list);
    parts->done_bytes = 0;
}
