/* words.c: splits response files into words, and quotes words for a shell. */
#include "client/native/words.h"

#include <ctype.h>
#include <string.h>

/* Takes one word from `at` into `word`, and returns where it ended. */
static const char *split_word(const char *at, struct buf *word)
{
    char quote = '\0';
    for (; *at && (quote || !isspace((unsigned char)*at)); at++) {
        if (*at == '\\' && at[1])
            buf_putc(word, *++at);
        else if (*at == quote)
            quote = '\0';
        else if (!quote && (*at == '"' || *at == '\''))
            quote = *at;
        else
            buf_putc(word, *at);
    }
    return at;
}

static const char *skip_space(const char *at)
{
    while (isspace((unsigned char)*at))
        at++;
    return at;
}

struct response {
    struct buf text;
    const char *at;
};

static bool response_open(struct response *response, struct words *words, const char *word,
                          words_reader *reader)
{
    /* Each file costs something, so that empty ones cannot multiply without bound. */
    enum {
        FILE_COST_BYTES = 1024
    };
    if (!reader || word[0] != '@' || words->response_bytes >= WORDS_MAX_RESPONSE_BYTES)
        return false;
    buf_clear(&response->text);
    if (reader(word + 1, WORDS_MAX_RESPONSE_BYTES - words->response_bytes, &response->text) < 0)
        return false;
    words->response_bytes += response->text.len + FILE_COST_BYTES;
    response->at = buf_text(&response->text);
    if (strncmp(response->at, "\xef\xbb\xbf", 3) == 0)
        response->at += 3;
    return true;
}

void words_add(struct words *words, const char *word, words_reader *reader)
{
    struct response open[WORDS_MAX_RESPONSE_DEPTH] = {0};
    struct buf next = {0};
    size_t depth = 0;
    for (;;) {
        if (depth < WORDS_MAX_RESPONSE_DEPTH && response_open(&open[depth], words, word, reader))
            depth++;
        else
            buf_append(&words->text, word, strlen(word) + 1);
        while (depth && !*skip_space(open[depth - 1].at))
            depth--;
        if (!depth)
            break;
        buf_clear(&next);
        open[depth - 1].at = split_word(skip_space(open[depth - 1].at), &next);
        word = buf_text(&next);
    }
    buf_free(&next);
    for (size_t i = 0; i < WORDS_MAX_RESPONSE_DEPTH; i++)
        buf_free(&open[i].text);
}

const char *words_next(const struct words *words, const char *word)
{
    size_t offset = word ? (size_t)(word - words->text.data) + strlen(word) + 1 : 0;
    return offset < words->text.len ? words->text.data + offset : NULL;
}

void words_free(struct words *words)
{
    buf_free(&words->text);
}
