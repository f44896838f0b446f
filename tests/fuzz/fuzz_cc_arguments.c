/*
 * fuzz_cc_arguments.c: the launcher's command lines and response files.
 * The input is a response file that holds the whole command, and every @FILE in it names it again.
 */
#include "client/native/invocation.h"
#include "tests/fuzz/require.h"

#include <errno.h>

static struct buf content;

static int read_content(const char *path, size_t max_bytes, struct buf *out)
{
    if (path[0] == '-' || content.len > max_bytes)
        return -ENOENT;
    buf_append(out, content.data, content.len);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* Near the limit, so that a file that includes itself stays quick. */
    struct words words = {.response_bytes = WORDS_MAX_RESPONSE_BYTES - 32768};
    struct invocation invocation;
    struct buf quoted = {0};
    buf_append(&content, data, size);
    words_add(&words, "@command", read_content);
    invocation_parse(&words, "/src", &invocation);
    require((invocation.source != NULL) == (invocation.source_count > 0), "sources are counted");
    for (const char *word = NULL; (word = words_next(&words, word));)
        buf_put_shell_word(&quoted, word);
    buf_free(&quoted);
    buf_free(&content);
    words_free(&words);
    return 0;
}
