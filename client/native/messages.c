/*
 * messages.c: cuts a compiler's messages into lines and takes the colour off for the parsers.
 * The user gets every byte at once, except that hiding a report means waiting for whole lines.
 */
#include "client/native/messages.h"

#include <string.h>

enum {
    ESCAPE = 0x1b
};

/* The length of the escape sequence at `bytes`: a colour (CSI), or a link (OSC). */
static size_t escape_bytes(const char *bytes, size_t len)
{
    size_t i = 2;
    if (len > 1 && bytes[1] == '[') {
        while (i < len && (bytes[i] < '@' || bytes[i] > '~'))
            i++;
        i++;
    } else if (len > 1 && bytes[1] == ']') {
        while (i < len && bytes[i] != '\a' && bytes[i] != ESCAPE)
            i++;
        i += i < len && bytes[i] == ESCAPE ? 2 : 1;
    }
    return i < len ? i : len;
}

static const char *plain_line(struct messages *messages)
{
    const char *bytes = messages->line.data;
    size_t len = messages->line.len;
    buf_clear(&messages->plain);
    for (size_t i = 0; i < len;) {
        size_t run = strcspn(bytes + i, "\x1b\r\n");
        buf_append(&messages->plain, bytes + i, run);
        i += run;
        if (i < len)
            i += bytes[i] == ESCAPE ? escape_bytes(bytes + i, len - i) : 1;
    }
    return buf_text(&messages->plain);
}

static void release_blank(struct messages *messages, struct buf *shown)
{
    if (messages->blank_held)
        buf_putc(shown, '\n');
    messages->blank_held = false;
}

static void end_line(struct messages *messages, struct buf *shown)
{
    const char *line = plain_line(messages);
    bool in_report = time_report_read(&messages->report, line);
    if (!in_report)
        diagnostics_read(&messages->diagnostics, line);
    nvcc_kernel_read(&messages->kernel, line, messages->diagnostics.sink);
    if (messages->hide_report && !messages->line_overflowed) {
        messages->blank_held &= !time_report_opens(line);
        release_blank(messages, shown);
        if (messages->line.len == 1 && messages->line.data[0] == '\n')
            messages->blank_held = true;
        else if (!in_report)
            buf_append(shown, buf_text(&messages->line), messages->line.len);
    }
    buf_clear(&messages->line);
    messages->line_overflowed = false;
}

static void add_to_line(struct messages *messages, const char *bytes, size_t len, struct buf *shown)
{
    size_t room = MESSAGES_MAX_LINE_BYTES - messages->line.len;
    if (len > room && !messages->line_overflowed) {
        messages->line_overflowed = true;
        release_blank(messages, shown);
        if (messages->hide_report)
            buf_append(shown, buf_text(&messages->line), messages->line.len);
    }
    if (!messages->hide_report || messages->line_overflowed)
        buf_append(shown, bytes, len);
    buf_append(&messages->line, bytes, len < room ? len : room);
}

void messages_feed(struct messages *messages, const char *bytes, size_t len, struct buf *shown)
{
    while (len) {
        const char *newline = memchr(bytes, '\n', len);
        size_t piece = newline ? (size_t)(newline - bytes) + 1 : len;
        add_to_line(messages, bytes, piece, shown);
        if (newline)
            end_line(messages, shown);
        bytes += piece;
        len -= piece;
    }
}

void messages_finish(struct messages *messages, struct buf *shown)
{
    if (messages->line.len)
        end_line(messages, shown);
    release_blank(messages, shown);
    diagnostics_finish(&messages->diagnostics);
}

void messages_free(struct messages *messages)
{
    diagnostics_free(&messages->diagnostics);
    nvcc_kernel_free(&messages->kernel);
    profile_free(&messages->report.profile);
    buf_free(&messages->line);
    buf_free(&messages->plain);
}
