/* job.c: gives each command of a launch its run, and each process its rank. */
#include "client/lib/job.h"

#include "common/launcher.h"
#include "common/process.h"
#include "common/tally.h"
#include "common/utf8.h"

#include <compilog_wire.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

enum {
    ID_MAX_BYTES = 128,
    HASH_HEX = 16,
    MAX_ANCESTORS = 32
};

const char *job_getenv(const char *name)
{
    return launcher_getenv(name);
}

void job_put_key(struct buf *key, const char *text)
{
    size_t len = strlen(text);
    if (len <= COMPILOG_MAX_NAME_BYTES && utf8_clean_bytes(text, len) == len) {
        buf_append(key, text, len);
        return;
    }
    size_t room = COMPILOG_MAX_NAME_BYTES - HASH_HEX - 1;
    buf_append(key, text, utf8_clean_bytes(text, len < room ? len : room));
    buf_printf(key, "-%016" PRIx64, launcher_hash(LAUNCHER_HASH, text, len));
}

/* What tells this task from the others of its launch, or 0 if nothing does. */
static uint64_t task_hash(const struct launch_place *place, bool as_worker)
{
    struct {
        long task, tasks, pid, local_rank, restarts;
        char host[HOST_NAME_MAX + 1];
    } facts;
    memset(&facts, 0, sizeof facts);
    launcher_task(&facts.task, &facts.tasks);
    facts.pid = place->task_pid;
    facts.local_rank = -1;
    if (as_worker && job_getenv("TORCHELASTIC_RUN_ID")) {
        facts.local_rank = launcher_number("LOCAL_RANK");
        facts.restarts = launcher_number("TORCHELASTIC_RESTART_COUNT");
    }
    gethostname(facts.host, sizeof facts.host - 1);
    if (facts.task < 0 && facts.local_rank < 0)
        return 0;
    return launcher_hash(LAUNCHER_HASH, &facts, sizeof facts);
}

/*
 * A task's shell may run several commands. The arguments of one differ from task to task, and some
 * tasks run extra ones, so a command is known by its name and by how many of that name came before.
 */
static void put_command(struct launch_place *place, const char *dir, const char *name,
                        const struct process_facts *command, uint64_t task)
{
    if (!task || command->pid == place->task_pid)
        return;
    buf_printf(&place->key, "-%s", name);
    struct tally_entry entry = {
        .launch = launcher_hash(LAUNCHER_HASH, place->key.data, place->key.len), .task = task};
    entry.command = launcher_hash_process(launcher_hash(entry.launch, &task, sizeof task), command);
    int count = tally_count(dir, &entry);
    if (count > 1)
        buf_printf(&place->key, "-%d", count);
}

/* The outermost program between us and the task, shells aside. */
static bool find_command(pid_t task_pid, struct process_facts *command)
{
    pid_t outermost = getpid();
    command->parent = outermost;
    for (int i = 0; task_pid && i < MAX_ANCESTORS && process_read(command->parent, command); i++) {
        outermost = process_is_shell(command->pid) ? outermost : command->pid;
        if (command->pid == task_pid)
            return process_read(outermost, command);
    }
    return false;
}

static void put_own_command(struct launch_place *place, const char *dir)
{
    struct process_facts command;
    if (!find_command(place->task_pid, &command))
        return;
    /* The compilers that a script calls make one build. */
    const char *name = process_command_name(command.argv);
    if (strcmp(name, "compilog-cc") != 0)
        put_command(place, dir, name, &command, task_hash(place, false));
}

bool job_command_key(struct buf *key, const char *name, const char *dir)
{
    struct launch_place place = {0};
    struct process_facts self;
    const char *named = job_getenv("COMPILOG_RUN");
    bool launched = !named && launcher_find(dir, &place);
    if (launched && !name)
        put_own_command(&place, dir);
    else if (launched && process_read(getpid(), &self))
        put_command(&place, dir, name, &self, task_hash(&place, true));
    if (named || launched)
        job_put_key(key, named ? named : buf_text(&place.key));
    key->failed |= place.key.failed;
    buf_free(&place.key);
    return named || launched;
}

bool job_run_key(struct buf *key)
{
    return job_command_key(key, NULL, job_getenv("COMPILOG_DIR"));
}

static void put_number(struct buf *json, const char *member, long value)
{
    if (value >= 0)
        buf_printf(json, ",\"%s\":%ld", member, value);
}

static void put_id(struct buf *json, const char *member, const char *variable)
{
    const char *value = job_getenv(variable);
    if (!value || strcmp(value, "none") == 0)
        return;
    buf_printf(json, ",\"%s\":", member);
    buf_put_json_string(json, value, strnlen(value, ID_MAX_BYTES));
}

/* A task is no rank if it is alone, or starts the ranks, or if WORLD_SIZE counts something else. */
static void put_task_rank(struct buf *json, long world_size)
{
    long rank;
    long tasks;
    struct process_facts self;
    launcher_task(&rank, &tasks);
    if (rank < 0 || tasks == 1 || (tasks > 0 && world_size > 0 && tasks != world_size) ||
        (process_read(getpid(), &self) && launcher_is_named(self.argv)))
        return;
    put_number(json, "rank", rank);
    put_number(json, "world_size", world_size > 0 ? world_size : tasks);
}

void job_put_context(struct buf *json)
{
    /* RANK is too common a name to trust without its companion. */
    long world_size = launcher_number("WORLD_SIZE");
    if (world_size >= 0 && launcher_number("RANK") >= 0) {
        put_number(json, "world_size", world_size);
        put_number(json, "rank", launcher_number("RANK"));
    } else {
        put_task_rank(json, world_size);
    }
    put_number(json, "local_rank", world_size < 0 ? -1 : launcher_number("LOCAL_RANK"));
    put_id(json, "torchrun_id", "TORCHELASTIC_RUN_ID");
    put_id(json, "slurm_job", "SLURM_JOB_ID");
    put_id(json, "slurm_step", "SLURM_STEP_ID");
    put_number(json, "slurm_task", launcher_number("SLURM_PROCID"));
}
