/*
 * trace_file.c: finds a compile's time trace.
 *
 * With -c it is the output with .json for its extension. When the command also links, clang 17
 * and later write OUTPUT-SOURCE.json, and earlier ones put it beside a temporary object.
 */
#include "client/cc/trace_file.h"

#include "client/native/files.h"
#include "common/clock.h"
#include "common/str.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* A trace's origin is read from the same clock as ours, but that clock can be stepped. */
#define ORIGIN_SLACK_US (10 * US_PER_MS)

static void put_stem(struct buf *out, const char *path)
{
    buf_append(out, path, (size_t)(path_extension(path) - path));
    buf_puts(out, ".json");
}

static void put_default_path(struct buf *out, const struct invocation *invocation)
{
    if (invocation->links)
        buf_printf(out, "%s-", invocation->output ? invocation->output : "a");
    put_stem(out, invocation->output && !invocation->links ? invocation->output
                                                           : path_base(invocation->source));
}

static void locate(struct trace_file *file, const struct invocation *invocation)
{
    const char *given = invocation->time_trace_path;
    struct stat status;
    if (!given || !*given) {
        put_default_path(&file->path, invocation);
    } else if (stat(given, &status) == 0 && S_ISDIR(status.st_mode)) {
        buf_printf(&file->path, "%s/", given);
        put_stem(&file->path,
                 path_base(invocation->output ? invocation->output : invocation->source));
    } else {
        buf_puts(&file->path, given);
    }
    file->existed = stat(buf_text(&file->path), &file->before) == 0;
}

void trace_file_expect(struct trace_file *file, const struct invocation *invocation)
{
    if (invocation->time_trace && invocation->source)
        locate(file, invocation);
}

/* The flag would overwrite config.json when it compiles config.c. */
static bool may_overwrite(const struct trace_file *file)
{
    struct buf text = {0};
    bool is_trace = file_read(buf_text(&file->path), TRACE_FILE_MAX_BYTES, &text) == 0 &&
                    time_trace_detect(text.data, text.len);
    buf_free(&text);
    return is_trace;
}

static bool make_scratch(struct trace_file *file)
{
    const char *base = getenv("TMPDIR");
    buf_printf(&file->scratch, "%s/compilog-cc-XXXXXX", base && *base ? base : "/tmp");
    if (!file->scratch.failed && mkdtemp(file->scratch.data))
        return setenv("TMPDIR", file->scratch.data, 1) == 0;
    buf_clear(&file->scratch);
    return false;
}

bool trace_file_request(struct trace_file *file, const struct invocation *invocation)
{
    const char *output = invocation->output ? invocation->output : "";
    /* For anything else clang warns that the flag is unused, or writes to an odd place. */
    if (invocation->source_count != 1 || !invocation->c_family || invocation->syntax_only ||
        strcmp(output, "-") == 0 || text_starts(output, "/dev/") ||
        strcmp(path_extension(output), ".json") == 0)
        return false;
    locate(file, invocation);
    file->ours = !file->path.failed && (!file->existed || may_overwrite(file)) &&
                 (!invocation->links || make_scratch(file));
    if (!file->ours)
        buf_clear(&file->path);
    return file->ours;
}

static bool is_rewritten(const struct trace_file *file)
{
    struct stat now;
    const struct stat *before = &file->before;
    if (stat(buf_text(&file->path), &now) < 0)
        return false;
    return !file->existed || now.st_ino != before->st_ino || now.st_size != before->st_size ||
           now.st_mtim.tv_sec != before->st_mtim.tv_sec ||
           now.st_mtim.tv_nsec != before->st_mtim.tv_nsec;
}

static void look_in_scratch(struct trace_file *file)
{
    DIR *directory = opendir(file->scratch.data);
    if (!directory)
        return;
    for (const struct dirent *entry; (entry = readdir(directory));) {
        if (strcmp(path_extension(entry->d_name), ".json") == 0) {
            buf_clear(&file->path);
            buf_printf(&file->path, "%s/%s", file->scratch.data, entry->d_name);
            file->existed = false;
        }
    }
    closedir(directory);
}

int trace_file_collect(struct trace_file *file, int64_t start_us, struct time_trace *trace)
{
    if (file->scratch.len)
        look_in_scratch(file);
    if (!file->path.len || !is_rewritten(file))
        return -ENOENT;
    struct buf text = {0};
    int err = file_read(file->path.data, TRACE_FILE_MAX_BYTES, &text);
    if (file->ours && !file->existed)
        unlink(file->path.data);
    if (err == 0)
        err = time_trace_parse(text.data, text.len, trace);
    buf_free(&text);
    /* A cache can put back a copy of an old trace, which is a new file with an old origin. */
    int64_t origin_us = trace->profile.origin_us;
    return err == 0 && origin_us && origin_us < start_us - ORIGIN_SLACK_US ? -ENOENT : err;
}

void trace_file_free(struct trace_file *file)
{
    if (file->scratch.len)
        rmdir(file->scratch.data);
    buf_free(&file->path);
    buf_free(&file->scratch);
}
