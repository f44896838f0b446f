/* saved_page.c: see saved_page.h. */
#include "client/web/saved_page.h"

#include "common/embedded.h"
#include "common/memory.h"
#include "common/str.h"

#include <resolv.h>
#include <stdlib.h>
#include <zlib.h>

extern const struct embedded_file web_files[];

enum {
    LEVEL = 4 /* over twice as quick as the default, for a file that is 6% larger */
};

/* Types and indentation are a quarter of the page, which is most of a small run's file. */
static json_t *shortened(const char *text)
{
    struct buf out = {0};
    for (const char *end; *text; text = end) {
        end = text + 1;
        bool at_start = !out.len || out.data[out.len - 1] == '\n';
        if (text_starts(text, "/**"))
            end = strstr(text, "*/") + 2;
        else if (at_start && text_starts(text, "//"))
            end = strchrnul(text, '\n');
        else if (!at_start || !strchr(" \n", *text))
            buf_putc(&out, *text);
    }
    json_t *result = memory_check(json_string(buf_text(&out)));
    buf_free(&out);
    return result;
}

json_t *saved_page_files(void)
{
    static const char *const types[] = {".js", ".css", NULL};
    static const char *const unused[] = {"unpack.js",
                                         "lib/pulse.js",
                                         "parts/trend.js",
                                         "views/compare.js",
                                         "views/console.js",
                                         "views/runs.js",
                                         "views/text_diff.js",
                                         "views/compile/changes.js",
                                         NULL};
    json_t *files = json_object();
    for (const struct embedded_file *file = web_files; file->path; file++)
        if (text_in(path_extension(file->path), types) && !text_in(file->path, unused))
            json_object_set_new(files, file->path, shortened(file->text));
    return files;
}

static void put_packed(const struct buf *text, FILE *out)
{
    uLongf len = compressBound(text->len);
    Bytef *packed = memory_zeroed(len, 1);
    if (text->failed ||
        compress2(packed, &len, (const Bytef *)text->data, text->len, LEVEL) != Z_OK)
        memory_check(NULL);
    size_t room = 4 * (len / 3 + 1) + 1;
    char *letters = memory_zeroed(room, 1);
    b64_ntop(packed, len, letters, room);
    fputs(letters, out);
    free(letters);
    free(packed);
}

void saved_page_put(const struct buf *contents, FILE *out)
{
    const char *page = embedded_find(web_files, "saved.html")->text;
    const char *end = strstr(page, "</body>");
    fprintf(out, "%.*s<script id=\"saved\" type=\"text/plain\">", (int)(end - page), page);
    put_packed(contents, out);
    fprintf(out, "</script>\n<script type=\"module\">\n%s</script>\n%s",
            embedded_find(web_files, "unpack.js")->text, end);
}
