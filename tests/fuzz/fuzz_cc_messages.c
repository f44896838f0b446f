/*
 * fuzz_cc_messages.c: diagnostics, gcc's time report and ccache's log.
 * The user must get every byte, unless there is a report to hide.
 */
#include "client/native/ccache.h"
#include "client/native/messages.h"
#include "tests/fuzz/native_sink.h"

#include <string.h>

static void read_messages(const char *text, size_t len, bool hide_report)
{
    struct record_sink sink = {.emit = check_record};
    struct messages messages = {.diagnostics.sink = &sink, .hide_report = hide_report};
    struct buf shown = {0};
    messages_feed(&messages, text, len / 3, &shown);
    messages_feed(&messages, text + len / 3, len - len / 3, &shown);
    messages_finish(&messages, &shown);
    /* Colour codes and carriage returns could split the words that open a report. */
    bool may_hide = hide_report && (memchr(text, 'T', len) || memchr(text, 'E', len));
    require(may_hide || (shown.len == len && memcmp(buf_text(&shown), text, len) == 0),
            "the user gets every byte");
    profile_send(&messages.report.profile, &sink);
    messages_free(&messages);
    buf_free(&shown);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct buf text = {0};
    struct ccache ccache = {0};
    buf_append(&text, data, size);
    read_messages(text.data, text.len, false);
    read_messages(text.data, text.len, true);
    ccache_parse(&ccache, text.data);
    buf_free(&text);
    return 0;
}
