/*
 * blobs.c: stores each long value once, and gives it back.
 *
 * Values of one kind and size in one run are mostly alike, so one of each such family is a base,
 * and later ones are compressed against it. A base has no base, and whoever uses a blob uses its
 * base too, so retention needs to know nothing of this.
 */
#include "daemon/store/blobs.h"

#include "common/str.h"
#include "daemon/base/memory.h"
#include "daemon/store/charge.h"

#include <inttypes.h>
#include <xxhash.h>
#include <zstd.h>

enum {
    BLOB_LEVEL = 1,
    BASE_MAX_BYTES = 1 << 20,
    BASES_KEPT = 127,
    BASES_KEPT_BYTES = 1 << 20,
    SCRATCH_KEPT_BYTES = 1 << 20
};

struct blobs {
    struct db *db;
    ZSTD_CCtx *packer;
    ZSTD_DCtx *unpacker;
    struct buf bases[BASES_KEPT]; /* each a value, and then its packed bytes */
    size_t bases_bytes;
    struct buf scratch;
};

struct blob {
    int64_t id;
    int64_t base_id;
    size_t packed_bytes;
};

struct db *blobs_db(const struct blobs *blobs)
{
    return blobs->db;
}

/* Appends the value whose id, size and packed bytes are in three columns from `column`. */
static void value_unpack(struct blobs *blobs, sqlite3_stmt *row, int column, struct span base,
                         struct buf *out)
{
    if (!blobs->unpacker)
        blobs->unpacker = memory_require(ZSTD_createDCtx());
    size_t len = (size_t)sqlite3_column_int64(row, column + 1);
    const void *packed = sqlite3_column_blob(row, column + 2);
    size_t packed_len = (size_t)sqlite3_column_bytes(row, column + 2);
    ZSTD_DCtx_reset(blobs->unpacker, ZSTD_reset_session_and_parameters);
    ZSTD_DCtx_refPrefix(blobs->unpacker, base.data, base.len);
    if (buf_reserve(out, len) < 0 || !packed)
        db_check(blobs->db, SQLITE_NOMEM);
    else if (ZSTD_decompressDCtx(blobs->unpacker, out->data + out->len, len, packed, packed_len) ==
             len)
        out->len += len;
    else
        db_fail(blobs->db, SQLITE_ERROR, "stored blob %" PRId64 " is damaged",
                (int64_t)sqlite3_column_int64(row, column));
}

static void bases_forget(struct blobs *blobs)
{
    for (size_t i = 0; i < BASES_KEPT; i++)
        buf_free(&blobs->bases[i]);
    blobs->bases_bytes = 0;
}

/*
 * The value of a base, until the next call. Unpacking one takes longer than all that is packed
 * against it, so recent ones are kept. They are known by their packed bytes, since a rollback
 * frees an id for another value.
 */
static struct span base_unpack(struct blobs *blobs, sqlite3_stmt *row, int column)
{
    struct buf *kept = &blobs->bases[(uint64_t)sqlite3_column_int64(row, column) % BASES_KEPT];
    size_t len = (size_t)sqlite3_column_int64(row, column + 1);
    const void *packed = sqlite3_column_blob(row, column + 2);
    size_t packed_len = (size_t)sqlite3_column_bytes(row, column + 2);
    if (packed && kept->len > len && kept->len - len == packed_len &&
        memcmp(kept->data + len, packed, packed_len) == 0)
        return (struct span){kept->data, len};

    blobs->bases_bytes -= kept->len;
    buf_free(kept);
    if (blobs->bases_bytes + len > BASES_KEPT_BYTES)
        bases_forget(blobs);
    buf_reserve(kept, len + packed_len);
    value_unpack(blobs, row, column, span_of(NULL), kept);
    if (blobs->db->error) {
        buf_free(kept);
        return span_of(NULL);
    }
    buf_append(kept, packed, packed_len);
    blobs->bases_bytes += kept->len;
    return (struct span){kept->data, len};
}

/* Appends the value of a row of blob_get. */
static void row_unpack(struct blobs *blobs, sqlite3_stmt *row, struct buf *out)
{
    if (sqlite3_column_int64(row, 3)) {
        value_unpack(blobs, row, 0, base_unpack(blobs, row, 3), out);
    } else if (sqlite3_column_int64(row, 1) > BASE_MAX_BYTES) {
        value_unpack(blobs, row, 0, span_of(NULL), out);
    } else {
        struct span value = base_unpack(blobs, row, 0);
        buf_append(out, value.data, value.len);
        if (out->failed)
            db_check(blobs->db, SQLITE_NOMEM);
    }
}

/* Appends the value. The id is 0 if it, or its base, has expired. */
static struct blob blob_read(struct blobs *blobs, int64_t id, struct buf *out)
{
    struct blob blob = {0};
    sqlite3_stmt *row = db_query(blobs->db, "blob_get", "i", id);
    while (db_row(blobs->db, row)) {
        row_unpack(blobs, row, out);
        blob =
            (struct blob){id, sqlite3_column_int64(row, 3), (size_t)sqlite3_column_bytes(row, 2)};
    }
    return blob;
}

/* For a blob that parts.c stored. The size is checked first, since such a one can take a second. */
static bool parts_read(struct blobs *blobs, int64_t id, struct buf *out)
{
    struct db *db = blobs->db;
    int64_t bytes = db_run(db, "blob_whole_size", "i", id);
    if (bytes > sqlite3_limit(db->handle, SQLITE_LIMIT_LENGTH, -1))
        db_fail(db, SQLITE_TOOBIG, "%s", sqlite3_errstr(SQLITE_TOOBIG));
    else if (buf_reserve(out, (size_t)bytes) < 0)
        db_fail(db, SQLITE_NOMEM, "%s", sqlite3_errstr(SQLITE_NOMEM));

    size_t start = out->len;
    sqlite3_stmt *part = db_query(db, "parts_list", "i", id);
    while (db_row(db, part))
        blob_read(blobs, sqlite3_column_int64(part, 0), out);
    if (bytes && out->len - start == (size_t)bytes)
        return true;
    out->len = start;
    return false;
}

bool blobs_get(struct blobs *blobs, int64_t id, struct buf *out)
{
    return (blob_read(blobs, id, out).id || parts_read(blobs, id, out)) && !blobs->db->error;
}

void blobs_restore(struct blobs *blobs, const char *data, const char *lifts, struct buf *out)
{
    size_t len = strlen(data);
    size_t copied = 0;
    for (char *end; *lifts == '[' || *lifts == ','; lifts = end) {
        size_t offset = strtoul(lifts + 1, &end, 10);
        if (offset < copied || offset > len || !text_starts(data + offset, BLOB_MARK))
            break;
        char *close;
        int64_t id = strtoll(data + offset + strlen(BLOB_MARK), &close, 10);
        buf_append(out, data + copied, offset - copied);
        copied = blobs_get(blobs, id, out) ? (size_t)(close - data) + (*close == '}') : offset;
    }
    buf_append(out, data + copied, len - copied);
}

/* Reads into the scratch. A damaged blob counts as absent, since it must not stop ingest. */
static struct blob blob_peek(struct blobs *blobs, int64_t id)
{
    blobs->scratch.len = 0;
    struct blob blob = id ? blob_read(blobs, id, &blobs->scratch) : (struct blob){0};
    memory_span(&blobs->scratch);
    if (blobs->db->error != SQLITE_ERROR)
        return blob;
    blobs->db->error = 0;
    return (struct blob){0};
}

/* Anyone can forge a hash, so a candidate counts only if its bytes are the same. */
static struct blob blob_find(struct blobs *blobs, struct span bytes, int64_t hash)
{
    sqlite3_stmt *row = db_query(blobs->db, "blob_candidates", "ii", hash, (int64_t)bytes.len);
    while (db_row(blobs->db, row)) {
        struct blob blob = blob_peek(blobs, sqlite3_column_int64(row, 0));
        if (blob.id && !blobs->db->error &&
            memcmp(blobs->scratch.data, bytes.data, bytes.len) == 0) {
            sqlite3_reset(row);
            return blob;
        }
    }
    return (struct blob){0};
}

/* Compresses `bytes` against what the scratch holds. The result follows that in the scratch. */
static struct span bytes_pack(struct blobs *blobs, struct span bytes)
{
    if (!blobs->packer) {
        blobs->packer = memory_require(ZSTD_createCCtx());
        ZSTD_CCtx_setParameter(blobs->packer, ZSTD_c_compressionLevel, BLOB_LEVEL);
    }
    size_t room = ZSTD_compressBound(bytes.len);
    buf_reserve(&blobs->scratch, room);
    struct span base = memory_span(&blobs->scratch);
    char *packed = blobs->scratch.data + base.len;
    ZSTD_CCtx_reset(blobs->packer, ZSTD_reset_session_only);
    ZSTD_CCtx_refPrefix(blobs->packer, base.data, base.len);
    size_t len = ZSTD_compress2(blobs->packer, packed, room, bytes.data, bytes.len);
    if (!ZSTD_isError(len))
        return (struct span){packed, len};
    db_fail(blobs->db, SQLITE_NOMEM, "cannot compress: %s", ZSTD_getErrorName(len));
    return span_of(NULL);
}

static int64_t family_of(struct span bytes, struct blob_use use)
{
    uint64_t size_class = (uint64_t)__builtin_clzll(bytes.len | 1) << 1 | use.is_payload;
    /* Few enough that a client cannot grow the table by inventing kinds. */
    return (int64_t)(XXH3_64bits_withSeed(use.kind.data, use.kind.len, size_class) % 4096);
}

static struct blob blob_add(struct blobs *blobs, struct span bytes, int64_t hash,
                            struct blob_use use)
{
    struct db *db = blobs->db;
    int64_t family = family_of(bytes, use);
    bool has_family = bytes.len <= BASE_MAX_BYTES;
    struct blob base =
        blob_peek(blobs, has_family ? db_run(db, "base_find", "ii", use.run_id, family) : 0);
    struct span packed = bytes_pack(blobs, bytes);
    db_run(db, "blob_add", "iiib", hash, (int64_t)bytes.len, base.id, packed);
    struct blob blob = {sqlite3_last_insert_rowid(db->handle), base.id, packed.len};

    /* A base that saved little gives way to the family's next value. */
    bool is_poor = packed.len * blobs->scratch.len * 4 > base.packed_bytes * bytes.len * 3;
    if (has_family && (!base.id || is_poor))
        db_run(db, "base_set", "iii", use.run_id, family, base.id ? 0 : blob.id);
    return blob;
}

/* Each run that uses a blob is charged for it, since any of them may be the last. */
static void use_add(struct db *db, int64_t id, int64_t packed_bytes, struct blob_use use)
{
    db_run(db, "blob_use", "iiii", use.run_id, (int64_t)use.is_payload, id, use.event_id);
    *use.stored_bytes += charge_blob(packed_bytes);
}

static void use_note(struct db *db, int64_t id, struct blob_use use)
{
    db_run(db, "blob_use_renew", "iiii", use.run_id, (int64_t)use.is_payload, id, use.event_id);
    if (!sqlite3_changes(db->handle))
        use_add(db, id, db_run(db, "blob_size", "i", id), use);
}

bool blobs_reuse(struct blobs *blobs, int64_t id, struct blob_use use)
{
    bool found = false;
    sqlite3_stmt *row = db_query(blobs->db, "blob_base", "i", id);
    while (db_row(blobs->db, row)) {
        found = true;
        use_note(blobs->db, id, use);
        if (sqlite3_column_int64(row, 0))
            use_note(blobs->db, sqlite3_column_int64(row, 0), use);
    }
    return found;
}

int64_t blobs_put(struct blobs *blobs, struct span bytes, struct blob_use use)
{
    if (blobs->db->error)
        return 0;
    int64_t hash = (int64_t)XXH3_64bits(bytes.data, bytes.len);
    struct blob blob = blob_find(blobs, bytes, hash);
    if (blob.id) {
        use_note(blobs->db, blob.id, use);
    } else {
        blob = blob_add(blobs, bytes, hash, use);
        use_add(blobs->db, blob.id, (int64_t)blob.packed_bytes, use);
    }
    if (blob.base_id)
        use_note(blobs->db, blob.base_id, use);
    if (blobs->scratch.cap > SCRATCH_KEPT_BYTES)
        buf_free(&blobs->scratch);
    return blob.id;
}

struct blobs *blobs_new(struct db *db)
{
    struct blobs *blobs = memory_require(calloc(1, sizeof *blobs));
    blobs->db = db;
    return blobs;
}

void blobs_rest(struct blobs *blobs)
{
    ZSTD_freeCCtx(blobs->packer);
    ZSTD_freeDCtx(blobs->unpacker);
    bases_forget(blobs);
    buf_free(&blobs->scratch);
    *blobs = (struct blobs){.db = blobs->db};
}

void blobs_free(struct blobs *blobs)
{
    if (blobs)
        blobs_rest(blobs);
    free(blobs);
}
