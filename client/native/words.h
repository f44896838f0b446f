/* words.h: a command's words, with its response files (@FILE) read in. */
#ifndef CLIENT_NATIVE_WORDS_H
#define CLIENT_NATIVE_WORDS_H

#include "common/buf.h"

#include <stddef.h>

/* Past either limit, @FILE stays a word like any other. */
#define WORDS_MAX_RESPONSE_BYTES (4UL << 20)
#define WORDS_MAX_RESPONSE_DEPTH 16

/* Start from {0}. The words lie one after another, each with its NUL. */
struct words {
    struct buf text;
    size_t response_bytes;
};

/* Appends what the file at `path` holds to `out`. Returns 0 or -errno. */
typedef int words_reader(const char *path, size_t max_bytes, struct buf *out);

/* Appends a word or, for an @FILE that `reader` can read, the file's words as gcc splits them.
 * `reader` may be NULL. */
void words_add(struct words *words, const char *word, words_reader *reader);

/* The word after `word`, the first for NULL, or NULL after the last. */
const char *words_next(const struct words *words, const char *word);

void words_free(struct words *words);

#endif
