/* nvcc.c: see nvcc.h. */
#include "client/native/nvcc.h"

#include "common/clock.h"
#include "common/str.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_LANES = 64,
    FIELD_BYTES = 64
};

/* The number that stands before `unit`, or 0: ptxas leaves out what a kernel does not use. */
static int64_t amount_of(const char *line, const char *unit)
{
    const char *end = strstr(line, unit);
    const char *start = end;
    while (start && start > line && isdigit((unsigned char)start[-1]))
        start--;
    return start == end ? 0 : strtoll(start, NULL, 10);
}

static void send_kernel(struct nvcc_kernel *kernel, const char *used,
                        const struct record_sink *sink)
{
    const char *frame = buf_text(&kernel->frame);
    struct buf data = {0};
    record_put_text(&data, "name", kernel->name.data);
    record_put_text(&data, "architecture", kernel->architecture.data);
    record_put_integer(&data, "registers", amount_of(used, " registers"));
    record_put_integer(&data, "shared_bytes", amount_of(used, " bytes smem"));
    record_put_integer(&data, "stack_bytes", amount_of(frame, " bytes stack frame"));
    record_put_integer(&data, "spill_store_bytes", amount_of(frame, " bytes spill stores"));
    record_put_integer(&data, "spill_load_bytes", amount_of(frame, " bytes spill loads"));
    record_send(sink, "cuda_kernel", clock_wall_us(), &data);
}

void nvcc_kernel_read(struct nvcc_kernel *kernel, const char *line, const struct record_sink *sink)
{
    static const char info[] = "ptxas info    : ";
    static const char entry[] = "Compiling entry function '";
    static const char properties[] = "Function properties for ";
    const char *text = text_starts(line, info) ? line + strlen(info) : "";
    const char *middle = strstr(text, "' for '");
    if (middle && text_starts(text, entry)) {
        text += strlen(entry);
        nvcc_kernel_free(kernel);
        buf_append(&kernel->name, text, (size_t)(middle - text));
        middle += strlen("' for '");
        buf_append(&kernel->architecture, middle, strcspn(middle, "'"));
    } else if (text_starts(text, properties)) {
        kernel->in_callee = strcmp(text + strlen(properties), buf_text(&kernel->name)) != 0;
    } else if (kernel->name.len && !kernel->in_callee && strstr(line, " bytes stack frame, ")) {
        buf_puts(&kernel->frame, line);
    } else if (kernel->name.len && text_starts(text, "Used ")) {
        if (kernel->count++ < NVCC_MAX_KERNELS)
            send_kernel(kernel, text, sink);
        nvcc_kernel_free(kernel);
    }
}

void nvcc_kernel_free(struct nvcc_kernel *kernel)
{
    buf_free(&kernel->name);
    buf_free(&kernel->architecture);
    buf_free(&kernel->frame);
}

struct stage {
    char name[FIELD_BYTES];
    char architecture[FIELD_BYTES]; /* empty for what runs once, however many there are */
    int64_t duration_us;
};

static void field_copy(char out[FIELD_BYTES], const char *start, const char *end)
{
    start += strspn(start, " ");
    while (end > start && end[-1] == ' ')
        end--;
    snprintf(out, FIELD_BYTES, "%.*s", (int)(end - start), start);
}

/* A row is source, stage, inputs, output, architecture, tool, time and unit. Paths can hold commas.
 */
static bool stage_read(const char *row, size_t len, struct stage *out)
{
    const char *commas[4];
    const char *end = row + len;
    for (size_t i = 0; i < 4; i++)
        if (!(end = commas[i] = memrchr(row, ',', (size_t)(end - row))))
            return false;
    const char *name = memmem(row, len, " , ", 3);
    const char *name_end = name ? memmem(name + 3, (size_t)(row + len - name - 3), " , ", 3) : NULL;
    double ms = strtod(commas[1] + 1, NULL);
    if (!name_end || !(ms > 0 && ms < 1e12))
        return false;
    field_copy(out->name, name + 3, name_end);
    field_copy(out->architecture, commas[3] + 1, commas[2]);
    out->duration_us = (int64_t)(ms * US_PER_MS);
    /* These are the host's, although they are labelled with the highest architecture. */
    if (strcmp(out->name, "cudafe++") == 0 || strstr(out->name, "(compiling)"))
        out->architecture[0] = '\0';
    return true;
}

static const char *stage_next(const char *rest, struct stage *out)
{
    for (size_t len; *rest; rest += len + (rest[len] == '\n')) {
        len = strcspn(rest, "\n");
        if (stage_read(rest, len, out))
            return rest + len;
    }
    return NULL;
}

/* nvcc gives no start times. Stages lie end to end, or under --threads each architecture's do. */
void nvcc_read_times(const char *table, int64_t duration_us, struct profile *profile)
{
    struct stage stage;
    int64_t total_us = 0;
    for (const char *rest = table; (rest = stage_next(rest, &stage));)
        total_us += stage.duration_us;
    long numbers[MAX_LANES] = {0};
    int64_t ends_us[MAX_LANES] = {0};
    for (const char *rest = table; (rest = stage_next(rest, &stage));) {
        const char *digits = total_us > duration_us ? strchr(stage.architecture, '_') : NULL;
        long number = digits ? strtol(digits + 1, NULL, 10) : 0;
        size_t lane = number != 0;
        while (lane && lane < MAX_LANES - 1 && numbers[lane] && numbers[lane] != number)
            lane++;
        numbers[lane] = number;
        profile_add(profile, stage.name, stage.architecture,
                    (struct span_time){(int64_t)lane, ends_us[lane], stage.duration_us});
        ends_us[lane] += stage.duration_us;
    }
}
