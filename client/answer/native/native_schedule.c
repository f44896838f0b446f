/*
 * native_schedule.c: parallelism over time, and the long tail.
 * The tail is the end of a build in which at most half of its peak number of jobs ran.
 */
#include "client/answer/native/native_schedule.h"

#include "client/answer/native/native.h"
#include "client/answer/native/page.h"
#include "common/memory.h"

#include <stdlib.h>

enum {
    BUCKETS = 60,
    CHART_ROWS = 4,
    SHOWN_TAIL_STEPS = 5,
};

/* A step's start or end. Times are doubles here, which no stored value can overflow. */
struct edge {
    double time_us;
    int change;
};

struct load {
    double start_us;
    double wall_us;
    double busy_us[BUCKETS];
    double total_us;
    int peak;
    double tail_start_us;
};

static int compare_edges(const void *left, const void *right)
{
    const struct edge *a = left;
    const struct edge *b = right;
    return a->time_us != b->time_us ? (a->time_us > b->time_us) - (a->time_us < b->time_us)
                                    : a->change - b->change;
}

static double overlap_us(double from_us, double to_us, double other_from_us, double other_to_us)
{
    double length_us = (to_us < other_to_us ? to_us : other_to_us) -
                       (from_us > other_from_us ? from_us : other_from_us);
    return length_us > 0 ? length_us : 0;
}

static void sweep(const struct edge *edges, size_t count, struct load *load)
{
    double width_us = load->wall_us / BUCKETS;
    int jobs = 0;
    load->tail_start_us = load->wall_us;
    for (size_t i = 0; i + 1 < count; i++) {
        double from_us = edges[i].time_us - load->start_us;
        double to_us = edges[i + 1].time_us - load->start_us;
        jobs += edges[i].change;
        if (to_us == from_us)
            continue;
        load->peak = jobs > load->peak ? jobs : load->peak;
        if (2 * jobs > load->peak)
            load->tail_start_us = to_us;
        load->total_us += jobs * (to_us - from_us);
        for (int b = (int)(from_us / width_us); b < BUCKETS && b * width_us < to_us; b++)
            load->busy_us[b] += jobs * overlap_us(from_us, to_us, b * width_us, (b + 1) * width_us);
    }
}

static void measure(const json_t *steps, struct load *load)
{
    size_t count = 2 * json_array_size(steps);
    struct edge *edges = memory_zeroed(count + 1, sizeof *edges);
    for (size_t i = 0; i < count; i += 2) {
        const json_t *step = json_array_get(steps, i / 2);
        edges[i] = (struct edge){row_number(step, "start_us"), 1};
        edges[i + 1] = (struct edge){edges[i].time_us + row_number(step, "duration_us"), -1};
    }
    qsort(edges, count, sizeof *edges, compare_edges);
    load->start_us = edges[0].time_us;
    load->wall_us = count ? edges[count - 1].time_us - load->start_us : 0;
    if (load->wall_us >= 1 && load->wall_us < 1e15)
        sweep(edges, count, load);
    free(edges);
}

static int compare_durations(const json_t *a, const json_t *b)
{
    int64_t a_us = row_integer(a, "duration_us");
    int64_t b_us = row_integer(b, "duration_us");
    return (a_us < b_us) - (a_us > b_us);
}

static json_t *tail_steps(const json_t *steps, const struct load *load)
{
    json_t *ranked = json_array();
    for (size_t i = 0; i < json_array_size(steps); i++) {
        const json_t *step = json_array_get(steps, i);
        double from_us = row_number(step, "start_us") - load->start_us;
        double within_us = overlap_us(from_us, from_us + row_number(step, "duration_us"),
                                      load->tail_start_us, load->wall_us);
        if (within_us <= 0)
            continue;
        json_t *part = row_pick(step, "id", "action", "name", NULL);
        json_object_set_new(part, "duration_us", json_integer((json_int_t)within_us));
        json_array_append_new(ranked, part);
    }
    rows_sort(ranked, compare_durations);
    while (json_array_size(ranked) > NATIVE_KEPT_ROWS)
        json_array_remove(ranked, json_array_size(ranked) - 1);
    return ranked;
}

json_t *native_schedule(const json_t *steps)
{
    struct load load = {0};
    measure(steps, &load);
    if (load.peak < 1)
        return json_null();
    json_t *jobs = json_array();
    for (int b = 0; b < BUCKETS; b++)
        json_array_append_new(jobs, json_real(load.busy_us[b] * BUCKETS / load.wall_us));
    return json_pack("{sIsIsIsfsisosIso}", "steps", (json_int_t)json_array_size(steps), "start_us",
                     (json_int_t)row_integer(json_array_get(steps, 0), "start_us"), "wall_us",
                     (json_int_t)load.wall_us, "mean_jobs", load.total_us / load.wall_us,
                     "peak_jobs", load.peak, "jobs_over_time", jobs, "tail_us",
                     (json_int_t)(load.wall_us - load.tail_start_us), "tail",
                     tail_steps(steps, &load));
}

static void print_chart(const json_t *schedule)
{
    const json_t *jobs = json_object_get(schedule, "jobs_over_time");
    int peak = (int)row_integer(schedule, "peak_jobs");
    int rows = peak < CHART_ROWS ? peak : CHART_ROWS;
    for (int row = rows; row > 0; row--) {
        char line[BUCKETS + 1] = {0};
        for (size_t b = 0; b < BUCKETS; b++) {
            double fill = json_number_value(json_array_get(jobs, b)) * rows / peak - (row - 1);
            line[b] = " .#"[(fill > 0.05) + (fill > 0.6)];
        }
        print_part(stdout, STYLE_DIM, "  %4d |", (peak * row + rows - 1) / rows);
        print_part(stdout, STYLE_CYAN, "%s", line);
        print_line(stdout, STYLE_DIM, "|");
    }
    print_line(stdout, STYLE_DIM, "        0%*s", BUCKETS - 1,
               text_duration(row_integer(schedule, "wall_us")).text);
}

void native_schedule_print(const json_t *schedule, const struct page *page)
{
    if (row_integer(schedule, "steps") < 2)
        return;
    page_heading("Parallelism");
    print_line(stdout, STYLE_PLAIN, "  %.1f jobs on average and %s at most, over %s steps in %s",
               row_number(schedule, "mean_jobs"),
               text_count(row_integer(schedule, "peak_jobs")).text,
               text_count(row_integer(schedule, "steps")).text,
               text_duration(row_integer(schedule, "wall_us")).text);
    if (row_integer(schedule, "peak_jobs") < 2)
        return;
    print_chart(schedule);

    const json_t *tail = json_object_get(schedule, "tail");
    if (!json_array_size(tail))
        return;
    page_heading("Long tail");
    print_line(stdout, STYLE_PLAIN, "  The last %s (%.0f%%) ran at most half as many jobs:",
               text_duration(row_integer(schedule, "tail_us")).text,
               100 * row_number(schedule, "tail_us") / row_number(schedule, "wall_us"));
    for (size_t i = 0; i < page_limit(page, tail, SHOWN_TAIL_STEPS); i++) {
        const json_t *step = json_array_get(tail, i);
        print_line(stdout, STYLE_PLAIN, "  %9s  %-7s  %s",
                   text_duration(row_integer(step, "duration_us")).text, row_text(step, "action"),
                   row_text(step, "name"));
    }
}
