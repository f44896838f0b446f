/* failure.h: what the text of a failure says. Either text may be NULL. */
#ifndef DAEMON_PRODUCERS_TORCH_FAILURE_H
#define DAEMON_PRODUCERS_TORCH_FAILURE_H

#include <stdbool.h>

/* Its two ends, if it is long. A cause is near one, and a bound on the text bounds the work. */
const char *failure_ends(const char *message);

/* The sentence that holds the answer, without what differs between copies of one error. */
const char *failure_gist(const char *message);

/* Why Triton refused a kernel. Of a chain of such errors, the first has the reason. */
const char *failure_of_kernel(const char *text);

/* The first error of a C++ compiler or linker in `text`, from the start of its line. */
const char *failure_of_compiler(const char *text);

/* What a compiler's error says, without its place. */
const char *failure_complaint(const char *line);

struct failure {
    const char *message;
    const char *traceback;
    const char *printed;      /* what a compiler wrote to stderr */
    const char *fake_kernels; /* a JSON object with the place of each custom operator's */
    bool is_at_caller;        /* its frame only called what failed to compile */
    bool waits_for_kernels;   /* each launch on the GPU did */
};

/* A GPU reports a kernel's fault at some later call, unless each launch waits. */
bool failure_is_late(struct failure failure);

/* The JSON object of d_errors.clues, or NULL. */
const char *failure_clues(struct failure failure);

#endif
