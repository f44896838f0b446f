/* verify_answer.c: what `compilog verify` says at its end. */
#include "client/answer/answer.h"
#include "client/answer/measure/measure.h"
#include "client/answer/reports.h"
#include "client/cli/verify.h"
#include "common/text.h"

#include <math.h>
#include <string.h>

enum {
    SHOWN_ENTRIES = 10
};

static const char *const stage_words[][2] = {
    {"dynamo", "Dynamo. The results differ with backend=\"eager\" too. Look for code that asks "
               "torch.compiler.is_compiling()."},
    {"aot_autograd", "AOTAutograd. The results agree with backend=\"eager\", and differ with "
                     "\"aot_eager\"."},
    {"inductor", "Inductor. The results agree with backend=\"aot_eager\"."},
    {"backend", "The program's own backend. The results agree with backend=\"aot_eager\"."},
};

/* The run's compile time is shared out by how long the calls that compiled took. */
static void add_speed(json_t *target, const struct verifying *verifying, const json_t *summary,
                      const char *entry)
{
    measure_speed(target, verifying->uncompiled, verifying->timed, entry);
    json_object_set(target, "uncompiled_step_us", row_value(target, "old_step_us"));
    json_object_set(target, "compiled_step_us", row_value(target, "new_step_us"));
    json_object_del(target, "old_step_us");
    json_object_del(target, "new_step_us");

    double own_us = 0;
    double all_us = 0;
    json_t *processes = json_object();
    const char *stream;
    json_t *times;
    json_object_foreach (row_value(verifying->timed, "times"), stream, times) {
        all_us += row_number(times, "compiling_us");
        if (entry && !row_is(times, "entry", entry))
            continue;
        own_us += row_number(times, "compiling_us");
        json_object_set_new(processes, text_count(row_integer(times, "process_id")).text,
                            json_true());
    }
    double compile_us =
        row_number(summary, "compile_us") * own_us / all_us / (double)json_object_size(processes);
    double saved_us =
        row_number(target, "uncompiled_step_us") - row_number(target, "compiled_step_us");
    bool known = compile_us > 0 && isfinite(compile_us);
    json_object_set_new(target, "compile_us",
                        known ? json_integer(llround(compile_us)) : json_null());
    json_object_set_new(target, "break_even_calls",
                        known && row_is(target, "speed", "faster") && saved_us > 0
                            ? json_integer(llround(ceil(compile_us / saved_us)))
                            : json_null());
    json_decref(processes);
}

static json_t *speed_text(const json_t *speed)
{
    if (row_is_null(speed, "speed"))
        return json_string("Too few steps ran to be timed. Ten with one set of shapes are enough.");
    struct buf text = {0};
    double speedup = row_number(speed, "speedup");
    if (row_is_null(speed, "speedup"))
        buf_puts(&text, "The noise in the times allows no verdict on speed. A step took about ");
    else
        buf_printf(&text, "A compiled step is %.2f times %s: ", fmax(speedup, 1 / speedup),
                   row_text(speed, "speed"));
    buf_printf(&text, "%s compiled, and %s uncompiled.",
               measure_step_text(row_number(speed, "compiled_step_us")).text,
               measure_step_text(row_number(speed, "uncompiled_step_us")).text);
    if (!row_is_null(speed, "break_even_calls"))
        buf_printf(&text, " The %s of compiling is paid back after %s calls.",
                   text_duration(row_integer(speed, "compile_us")).text,
                   text_count(row_integer(speed, "break_even_calls")).text);
    else if (row_is(speed, "speed", "slower"))
        buf_puts(&text, " The compile never pays for itself.");
    json_t *string = json_string(buf_text(&text));
    buf_free(&text);
    return string;
}

static json_t *compared_text(const json_t *entry)
{
    struct buf text = {0};
    int64_t calls = row_integer(entry, "compared_calls");
    int64_t gradients = row_integer(entry, "compared_gradients");
    int64_t noisy = row_integer(entry, "noisy_values");
    int64_t graphs = row_integer(entry, "graphs") - row_integer(entry, "compared_graphs");
    buf_puts(&text, text_count(calls).text);
    if (!row_is_null(entry, "calls"))
        buf_printf(&text, " of %s", text_count(row_integer(entry, "calls")).text);
    buf_printf(&text, " call%s",
               plural(row_is_null(entry, "calls") ? calls : row_integer(entry, "calls")));
    if (gradients)
        buf_printf(&text, ", with %s gradient%s", text_count(gradients).text, plural(gradients));
    buf_putc(&text, '.');
    if (calls && graphs > 0)
        buf_printf(&text, " They did not run %s of its %s graphs.", text_count(graphs).text,
                   text_count(row_integer(entry, "graphs")).text);
    if (noisy)
        buf_printf(&text, " Rounding alone decides %s value%s.", text_count(noisy).text,
                   plural(noisy));
    json_t *string = json_string(buf_text(&text));
    buf_free(&text);
    return string;
}

static void add_fault(json_t *row, const json_t *entry)
{
    json_object_set_new(row, "first",
                        measure_difference_text(row_value(entry, "difference"), "when uncompiled",
                                                "when compiled"));
    json_object_set_new(
        row, "stage",
        json_string("Unknown: that call could not be compared under other backends."));
    for (size_t i = 0; i < sizeof stage_words / sizeof *stage_words; i++)
        if (row_is(entry, "stage", stage_words[i][0]))
            json_object_set_new(row, "stage", json_string(stage_words[i][1]));
    const char *name;
    json_t *value;
    json_object_foreach (row_value(entry, "cure"), name, value)
        json_object_set_new(row, "cure",
                            json_sprintf("Set %s = %s. The calls compared then agreed, but it can "
                                         "slow the step.",
                                         name, json_is_true(value) ? "True" : "False"));
}

static json_t *entry_row(const json_t *entry, bool with_speed)
{
    bool same = row_is(entry, "results", "same");
    bool differs = row_is(entry, "results", "differ");
    json_t *row =
        json_pack("{s:s, s:s, s:O, s:O, s:O, s:o, s:o*, s:o*}", "results",
                  same || differs ? row_text(entry, "results") : "not verified", "tone",
                  same      ? "good"
                  : differs ? "bad"
                            : "warn",
                  "subject", row_value(entry, "subject"), "file", row_value(entry, "user_file"),
                  "line", row_value(entry, "user_line"), "compared", compared_text(entry),
                  "skipped", measure_skipped_text(entry), "speed",
                  with_speed && !row_is_null(entry, "speed") ? speed_text(entry) : NULL);
    if (differs)
        add_fault(row, entry);
    return row;
}

static int worst_first(const json_t *one, const json_t *other)
{
    return strcmp(row_text(one, "results"), row_text(other, "results"));
}

/* Returns whether the run is whole. */
static bool add_trouble(json_t *answer, const json_t *measured, const char *how)
{
    if (!measured)
        return true;
    json_array_extend(row_value(answer, "missing"), row_value(measured, "missing"));
    json_array_extend(row_value(answer, "gaps"), row_value(measured, "gaps"));
    bool complete = json_is_true(row_value(measured, "complete"));
    if (!complete)
        json_object_set_new(answer, "complete", json_false());
    if (row_integer(measured, "exit_code"))
        answer_add_lead(answer, "The command fails %s, with exit status %lld. See run %lld.", how,
                        (long long)row_integer(measured, "exit_code"),
                        (long long)row_integer(row_value(measured, "run"), "id"));
    return complete && !row_integer(measured, "exit_code");
}

static void add_verdict(json_t *answer, const struct verifying *verifying)
{
    bool whole = add_trouble(answer, verifying->timed, "when compiled");
    if (whole && verifying->compiled != verifying->timed)
        whole = add_trouble(answer, verifying->compiled, "when it is compiled again");
    whole &= add_trouble(answer, verifying->uncompiled, "uncompiled");
    if (!whole && row_is(answer, "results", "same"))
        json_object_set_new(answer, "results", json_string("not_verified"));

    json_t *entries = row_value(answer, "entries");
    int64_t calls = row_integer(answer, "compared_calls");
    if (row_is(answer, "results", "same"))
        answer_set_title(answer, "The results are the same, in the %s call%s compared",
                         text_count(calls).text, plural(calls));
    else
        answer_set_title(answer, "%s",
                         row_is(answer, "results", "differ") ? "Compiling changes the results"
                                                             : "The results are not verified");
    if (!json_array_size(entries))
        answer_add_lead(answer, "No call of a function or module under torch.compile was seen.");
    else if (whole && !rows_sum(entries, "graphs"))
        answer_add_lead(answer, "No call ran a compiled graph. `compilog report %lld` says why.",
                        (long long)row_integer(row_value(verifying->timed, "run"), "id"));
    else if (row_is(answer, "results", "same") || !row_is_null(answer, "speed"))
        json_array_append_new(row_value(answer, "lead"), speed_text(answer));
    if (!json_equal(verifying->settings, verifying->given))
        answer_add_lead(answer, "Results are from a run with Inductor's fallback_random, so that "
                                "it draws the same random numbers.");
}

json_t *verify_answer(const struct verifying *verifying)
{
    struct asker asker = {.session = verifying->call->session};
    json_t *answer = answer_begin(&asker);
    json_t *summary = run_summary(&asker, row_value(verifying->timed, "run"));
    json_object_update_new(
        answer, row_pick(verifying->compared, "results", "compared_calls", "entries", NULL));
    json_object_set(answer, "runs", verifying->runs);
    add_speed(answer, verifying, summary, NULL);
    json_t *entries = row_value(answer, "entries");
    rows_sort(entries, worst_first);
    json_t *rows = json_array();
    size_t index;
    json_t *entry;
    json_array_foreach (entries, index, entry) {
        add_speed(entry, verifying, summary, row_text(entry, "key"));
        json_object_update_missing_new(entry, json_pack("{s:n, s:n}", "stage", "cure"));
        json_array_append_new(rows, entry_row(entry, json_array_size(entries) > 1));
        json_object_del(row_value(entry, "difference"), "key");
        json_object_del(entry, "key");
    }
    json_decref(summary);
    add_verdict(answer, verifying);
    section_add_new(answer,
                    (struct section){"Entry points",
                                     "results word, subject text, file place, first copy First:, "
                                     "stage copy Stage:, cure copy Cure:, compared copy Compared:, "
                                     "skipped copy Skipped:, speed copy Speed:",
                                     SHOWN_ENTRIES},
                    rows);
    return answer_end(&asker, answer);
}
