/* batch.c: gzips rows as they come, so that memory holds only the compressed body. */
#include "client/forward/batch.h"

#include "common/memory.h"

enum {
    CHUNK_BYTES = 64 << 10,
    GZIP_WINDOW_BITS = 16 + MAX_WBITS,
    GZIP_MEMORY_LEVEL = 8,
    GZIPPED_MAX_BYTES = 8 << 20,
    PLAIN_MAX_BYTES = 64 << 20,
};

void batch_open(struct batch *batch)
{
    *batch = (struct batch){0};
    int status = deflateInit2(&batch->gzip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS,
                              GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY);
    memory_check(status == Z_OK ? batch : NULL);
}

void batch_close(struct batch *batch)
{
    deflateEnd(&batch->gzip);
    buf_free(&batch->text);
    buf_free(&batch->gzipped);
}

static void compress_text(struct batch *batch, int flush)
{
    struct buf *out = &batch->gzipped;
    batch->gzip.next_in = (const Bytef *)batch->text.data;
    batch->gzip.avail_in = (uInt)batch->text.len;
    do {
        memory_check(buf_reserve(out, CHUNK_BYTES) < 0 || batch->text.failed ? NULL : out);
        batch->gzip.next_out = (Bytef *)out->data + out->len;
        batch->gzip.avail_out = CHUNK_BYTES;
        deflate(&batch->gzip, flush);
        out->len += CHUNK_BYTES - batch->gzip.avail_out;
    } while (batch->gzip.avail_out == 0);
    buf_clear(&batch->text);
}

void batch_add(struct batch *batch, const char *shared, const char *object)
{
    buf_puts(&batch->text, shared);
    buf_puts(&batch->text, object + 1);
    buf_putc(&batch->text, '\n');
    batch->rows++;
    if (batch->text.len >= CHUNK_BYTES)
        compress_text(batch, Z_NO_FLUSH);
}

bool batch_is_full(const struct batch *batch)
{
    return batch->gzipped.len >= GZIPPED_MAX_BYTES || batch->gzip.total_in >= PLAIN_MAX_BYTES;
}

const struct buf *batch_finish(struct batch *batch)
{
    compress_text(batch, Z_FINISH);
    return &batch->gzipped;
}
