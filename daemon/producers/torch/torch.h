/* torch.h: what the readers of PyTorch's records share. Each file has the readers of one topic. */
#ifndef DAEMON_PRODUCERS_TORCH_TORCH_H
#define DAEMON_PRODUCERS_TORCH_TORCH_H

#include "common/messages.h"
#include "daemon/derive/extract.h"

/* How far a fact is believed. Of two that tell of one thing, rules/rivals.sql keeps the higher. */
#define TRUST_RECORD "3"
#define TRUST_MESSAGE "2"
#define TRUST_PASSING "1" /* a message that is about something else too */
#define TRUST_HINT "0"

enum {
    TORCH_MOST_FRAMES = 1024,
    TORCH_MOST_ITEMS = 1024 /* of a list in the metrics */
};

struct torch_record {
    struct reading *record;
    struct members data;
    const char *name; /* of the artifact, else the kind; for a message, its artifact or NULL */
    const char *compile_id;
    struct members body; /* the object under its kind */
    bool is_message;
    const char *message;
    enum message form; /* of the message */
};

/* Lists of these end with a NULL `read`. */
struct torch_reader {
    void (*read)(const struct torch_record *torch);
    const char *names; /* kinds and artifacts between spaces, or * for all */
    enum message form;
    const char *message; /* a glob, for one that is known only behind PyTorch's own head */
};

/* These open and close compiles, and so run before a record is given its compile. */
extern const struct torch_reader torch_steps[];

extern const struct torch_reader torch_artifacts[];
extern const struct torch_reader torch_breaks[];
extern const struct torch_reader torch_caches[];
extern const struct torch_reader torch_calls[];
extern const struct torch_reader torch_cudagraphs[];
extern const struct torch_reader torch_errors[];
extern const struct torch_reader torch_graph_sizes[];
extern const struct torch_reader torch_incidents[];
extern const struct torch_reader torch_kernels[];
extern const struct torch_reader torch_metrics[];
extern const struct torch_reader torch_recompiles[];
extern const struct torch_reader torch_sizes[];
extern const struct torch_reader torch_subjects[];
extern const struct torch_reader torch_vllm[];

#define TORCH_LIMIT_REASON "(?:Dynamo recompile limit|\\w+_limit reached)"
#define TORCH_HINT "Hint: (.{1,400})"
#define TORCH_LINK "please visit: (https://\\S{1,400})"

/* The record's message or payload. */
const char *torch_text(const struct torch_record *torch);
bool torch_is_text_log(const struct torch_record *torch);

void torch_span_read(const struct torch_record *torch);
void torch_tuning_read(struct reading *record, const char *span_name, struct members args);
void torch_skip_tell(struct reading *record, const char *trust, const char *text);

/* A stack as a trace has it, of which the last `most` frames become the table torch_frames. */
void torch_stack_tell(struct reading *record, struct span stack, size_t most);

/* A frame of a printed traceback. All is NULL if there is no such frame. */
struct frame {
    const char *file;
    const char *line;
    const char *function;
};

/* The innermost frames: of all, of the user's, and of those outside PyTorch. */
struct traceback {
    struct frame last;
    struct frame users;
    struct frame outside;
};

struct traceback torch_traceback_of(const char *text);

/* Tells :message, with its gist and the traceback's frames, for the error whose fact follows. */
void torch_error_explain(struct reading *record, const char *message, const char *traceback);

#endif
