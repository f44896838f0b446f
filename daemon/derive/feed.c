/* feed.c: starts the extractor, and reads its frames. Writer thread only. */
#include "daemon/derive/feed.h"

#include "daemon/base/memory.h"
#include "daemon/derive/extract.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PIPE_BYTES = 1 << 20 /* how far it gets ahead while the writer stores a batch */
};

struct feed {
    pid_t pid;
    int orders;
    int frames;
    struct wire_shared *shared;
    int64_t ordered_id;
    struct buf input; /* one frame, or the start of one */
    bool is_taken;
};

static int process_spawn(struct feed *feed, int orders, int frames, int shared)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, orders, WIRE_ORDERS_FD);
    posix_spawn_file_actions_adddup2(&actions, frames, WIRE_FRAMES_FD);
    posix_spawn_file_actions_adddup2(&actions, shared, WIRE_SHARED_FD);
    char *argv[] = {"compilogd", EXTRACT_FLAG, NULL};
    pid_t pid = 0;
    int err = posix_spawn(&pid, "/proc/self/exe", &actions, NULL, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    feed->pid = err ? 0 : pid;
    return err;
}

struct feed *feed_start(struct db *db, int64_t after, int64_t skipped_id)
{
    int orders[2] = {-1, -1};
    int frames[2] = {-1, -1};
    int shared = memfd_create("compilogd", MFD_CLOEXEC);
    void *memory = MAP_FAILED;
    if (shared >= 0 && pipe2(orders, O_CLOEXEC) == 0 && pipe2(frames, O_CLOEXEC) == 0 &&
        ftruncate(shared, sizeof(struct wire_shared)) == 0)
        memory =
            mmap(NULL, sizeof(struct wire_shared), PROT_READ | PROT_WRITE, MAP_SHARED, shared, 0);
    int err = memory == MAP_FAILED ? errno : 0;

    struct feed *feed = memory_require(calloc(1, sizeof *feed));
    *feed = (struct feed){.orders = orders[1], .frames = frames[0], .ordered_id = after};
    if (memory != MAP_FAILED) {
        feed->shared = memory;
        feed->shared->skipped_id = skipped_id;
        snprintf(feed->shared->database, PATH_MAX, "%s", sqlite3_db_filename(db->handle, "main"));
        fcntl(feed->orders, F_SETFL, O_NONBLOCK);
        fcntl(feed->frames, F_SETPIPE_SZ, PIPE_BYTES);
        err = process_spawn(feed, orders[0], frames[1], shared);
    }
    close(orders[0]);
    close(frames[1]);
    close(shared);
    if (!err)
        return feed;
    db_fail(db, SQLITE_CANTOPEN, "cannot start the extractor: %s", strerror(err));
    feed_free(feed);
    return NULL;
}

/* Returns its wait status. */
static int process_end(struct feed *feed)
{
    int status = 0;
    if (feed->pid) {
        kill(feed->pid, SIGKILL);
        waitpid(feed->pid, &status, 0);
    }
    feed->pid = 0;
    return status;
}

void feed_free(struct feed *feed)
{
    if (!feed)
        return;
    process_end(feed);
    close(feed->orders);
    close(feed->frames);
    if (feed->shared)
        munmap(feed->shared, sizeof *feed->shared);
    buf_free(&feed->input);
    free(feed);
}

/* An order that finds the pipe full is covered by a later one. */
void feed_order(struct feed *feed, int64_t derived_id, int64_t upto)
{
    struct wire_order order = {derived_id > feed->ordered_id ? derived_id : feed->ordered_id, upto};
    if (order.after < upto && write(feed->orders, &order, sizeof order) == sizeof order)
        feed->ordered_id = upto;
}

static void death_describe(struct feed *feed, struct feed_death *death)
{
    int status = process_end(feed);
    death->event_id = feed->shared->event_id;
    death->is_final = WIFEXITED(status) && WEXITSTATUS(status) == WIRE_EXIT_TOO_SLOW;
    if (death->is_final || feed->shared->fault[0])
        snprintf(death->message, sizeof death->message, "%s",
                 death->is_final ? "it needs more time than a record of its size is allowed"
                                 : feed->shared->fault);
    else
        snprintf(death->message, sizeof death->message, "the process that read it died: %s",
                 WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "out of memory");
}

int feed_next(struct feed *feed, int wait_ms, struct span *records, int64_t *upto,
              struct feed_death *death)
{
    struct buf *input = &feed->input;
    if (feed->is_taken && input->cap > PIPE_BYTES)
        buf_free(input);
    if (feed->is_taken)
        input->len = 0;
    for (struct wire_frame head = {0};; wait_ms = 0) {
        if (input->len >= sizeof head)
            memcpy(&head, input->data, sizeof head);
        size_t missing = sizeof head + head.bytes - input->len;
        feed->is_taken = !missing;
        if (!missing) {
            *records = (struct span){input->data + sizeof head, head.bytes};
            *upto = head.upto;
            return 1;
        }
        if (poll(&(struct pollfd){feed->frames, POLLIN, 0}, 1, wait_ms) <= 0)
            return 0;
        buf_reserve(input, missing);
        ssize_t got = read(feed->frames, (char *)memory_span(input).data + input->len, missing);
        if (got <= 0) {
            death_describe(feed, death);
            return -1;
        }
        input->len += (size_t)got;
    }
}
