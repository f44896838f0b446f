/* job.h: one all-or-nothing piece of deriving, which the writer or a worker process runs. */
#ifndef DAEMON_DERIVE_JOB_H
#define DAEMON_DERIVE_JOB_H

#include "daemon/store/db.h"

/* Limits in the units of work.h. */
#define JOB_WRITER_WORK INT64_C(50000000) /* what an ack may have to wait for */
#define JOB_RECORD_WORK INT64_C(2000000000)
#define JOB_WORK_PER_BYTE INT64_C(400)

enum {
    JOB_WRITER_VALUE_BYTES = 4 << 20, /* one call of a function cannot be interrupted */
    JOB_ROW_BYTES = 16 << 20
};

enum job_kind {
    JOB_SLICE,
    JOB_SWEEP,
    JOB_CARRY
};

struct job {
    enum job_kind kind;
    int64_t mark; /* what job_mark_name() is set to once it is done; a slice's last id */
    /* Of a slice. Only the events that some step reads are counted. */
    int64_t first;
    int64_t events;
    int64_t last_read;
    int64_t bytes;
    uint64_t readers; /* from scripts_readers() */
};

static inline const char *job_mark_name(const struct job *job)
{
    static const char *const names[] = {
        [JOB_SLICE] = "derived_event_id", [JOB_SWEEP] = "sweeps_done", [JOB_CARRY] = "carry_stage"};
    return names[job->kind];
}

struct job_limits {
    int64_t work;
    int64_t cpu_us; /* a backstop for work that nothing counts; 0 for none */
    int value_bytes;
};

struct job_failure {
    int code;
    char script[128];
    char message[DB_MESSAGE_BYTES];
};

#endif
