/* heap.c: see heap.h. Under another malloc all this is harmless. */
#include "daemon/base/heap.h"

#include <malloc.h>
#include <stdlib.h>

enum {
    MAPPED_BYTES = 1 << 20,
    KEPT_BYTES = 16 << 20,
    /* Only the free() of a piece this large shrinks a thread's heap. */
    TRIMMING_BYTES = 64 << 10,
    /* Each thread caches this many freed pieces of each size, and no call empties that cache. */
    CACHED_PIECES = 7,
    CACHED_MOST_BYTES = 1032,
    SIZE_STEP_BYTES = 16,
};

void heap_configure(void)
{
    /* Fixed, or one large record would teach malloc to keep the next ones' memory. */
    mallopt(M_MMAP_THRESHOLD, MAPPED_BYTES);
    mallopt(M_TRIM_THRESHOLD, KEPT_BYTES);
}

/* After a load each cached piece lies on a page of its own, so new neighbours take their place. */
void heap_gather(void)
{
    for (size_t bytes = CACHED_MOST_BYTES; bytes > SIZE_STEP_BYTES; bytes -= SIZE_STEP_BYTES) {
        void *volatile pieces[2 * CACHED_PIECES];
        size_t count = 0;
        while (count < sizeof pieces / sizeof *pieces)
            pieces[count++] = malloc(bytes);
        while (count)
            free(pieces[--count]);
    }
}

void heap_release(void)
{
    heap_gather();
    /* malloc_trim() leaves the top of every heap but the first thread's. */
    mallopt(M_TRIM_THRESHOLD, 0);
    void *volatile piece = malloc(TRIMMING_BYTES);
    free(piece);
    mallopt(M_TRIM_THRESHOLD, KEPT_BYTES);
    malloc_trim(0);
}
