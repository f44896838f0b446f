/* worker.c: reads a session's requests and holds each to its limits. A process of its own. */
#include "daemon/query/worker.h"

#include "daemon/base/process.h"
#include "daemon/base/timer.h"
#include "daemon/query/answer.h"
#include "daemon/query/handover.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

enum {
    IDLE_SECONDS = 10,
    CHECK_EVERY_MS = 20,
    REQUEST_MAX_BYTES = 4 << 20,
    SEND_BUFFER_BYTES = 1 << 20
};

#define TEMP_FILE_MAX_BYTES (UINT64_C(8) << 30)

/* Global, because signal handlers read it. */
static struct {
    volatile sig_atomic_t running;
    int64_t deadline_us;
    char timeout_line[128];
    struct answer answer;
} session;

static void session_abort(const char *line)
{
    /* In the middle of a line, the cut itself must tell the client. */
    if (!session.answer.mid_line)
        send(session.answer.fd, line, strlen(line), MSG_DONTWAIT | MSG_NOSIGNAL);
    _exit(EXIT_SUCCESS);
}

static void on_signal(int number)
{
    if (!session.running)
        return;
    int saved_errno = errno;
    struct pollfd client = {.fd = session.answer.fd};
    if (number == WORKER_CANCEL_SIGNAL)
        session_abort("{\"error\":\"cancelled: the query kept the write-ahead log above the limit "
                      "query.max_wal_size\"}\n");
    if (clock_steady_us() > session.deadline_us)
        session_abort(session.timeout_line);
    if (poll(&client, 1, 0) > 0)
        _exit(EXIT_SUCCESS);
    errno = saved_errno;
}

static void watch_set(int64_t timeout_us)
{
    session.running = 0;
    session.deadline_us = clock_steady_us() + timeout_us;
    snprintf(session.timeout_line, sizeof session.timeout_line,
             "{\"error\":\"timeout: the query exceeded its deadline of %g s\"}\n",
             (double)timeout_us / US_PER_SECOND);
    struct timeval every = timeval_of(timeout_us ? CHECK_EVERY_MS * US_PER_MS : 0);
    setitimer(ITIMER_REAL, &(struct itimerval){every, every}, NULL);
    atomic_signal_fence(memory_order_seq_cst);
    session.running = timeout_us > 0;
}

static void limits_apply(int64_t memory_bytes)
{
    prctl(PR_SET_NAME, "compilogd-query");
    process_become_helper();
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){TEMP_FILE_MAX_BYTES, TEMP_FILE_MAX_BYTES});
#ifdef COMPILOG_SANITIZED
    /* A sanitizer's shadow memory would count against the limit. */
    sqlite3_hard_heap_limit64(memory_bytes);
#else
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    setrlimit(RLIMIT_DATA, &(struct rlimit){(rlim_t)memory_bytes, (rlim_t)memory_bytes});
#endif

    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigfillset(&action.sa_mask);
    sigaction(SIGALRM, &action, NULL);
    sigaction(WORKER_CANCEL_SIGNAL, &action, NULL);
    signal(SIGXFSZ, SIG_IGN);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

/* Returns the length of the first line of `input`, or 0 when the session is over. */
static size_t request_read(struct buf *input)
{
    int64_t until_us = clock_steady_us() + IDLE_SECONDS * US_PER_SECOND;
    for (size_t searched = 0; input->len <= REQUEST_MAX_BYTES;) {
        const char *newline = memchr(buf_text(input) + searched, '\n', input->len - searched);
        if (newline)
            return (size_t)(newline - input->data) + 1;
        searched = input->len;

        char chunk[16384];
        struct pollfd client = {.fd = session.answer.fd, .events = POLLIN};
        int64_t left_us = until_us - clock_steady_us();
        int ready = left_us > 0 ? poll(&client, 1, (int)(left_us / US_PER_MS) + 1) : 0;
        if (ready < 0 && errno == EINTR)
            continue;
        ssize_t got = ready > 0 ? read(client.fd, chunk, sizeof chunk) : -1;
        if (got <= 0)
            return got == 0 ? input->len : 0;
        buf_append(input, chunk, (size_t)got);
    }
    session_abort("{\"error\":\"the request exceeds the limit of 4 MiB\"}\n");
    return 0;
}

static int64_t timeout_of(const json_t *request, int64_t standard_us, int64_t most_us)
{
    double asked_us = json_number_value(json_object_get(request, "timeout_ms")) * US_PER_MS;
    if (asked_us < 1)
        return standard_us;
    if (most_us < standard_us)
        most_us = standard_us;
    return asked_us < (double)most_us ? (int64_t)asked_us : most_us;
}

static void session_serve(struct sandbox *sandbox, bool opened, int64_t standard_us,
                          int64_t most_us)
{
    fcntl(session.answer.fd, F_SETFL, 0);
    /* The more fits, the longer both ends of an export can work at once. */
    setsockopt(session.answer.fd, SOL_SOCKET, SO_SNDBUF, &(int){SEND_BUFFER_BYTES}, sizeof(int));
    struct buf input = {0};
    for (size_t len; (len = request_read(&input));) {
        json_t *request = json_loadb(input.data, len, JSON_ALLOW_NUL, NULL);
        buf_consume(&input, len);
        watch_set(timeout_of(request, standard_us, most_us));
        if (opened)
            answer_request(&session.answer, sandbox, request);
        else
            answer_error(&session.answer, sandbox->db.message, -1);
        watch_set(0);
        json_decref(request);
    }
    buf_free(&input);
    buf_free(&session.answer.out);
    close(session.answer.fd);
}

int worker_main(char **argv)
{
    limits_apply(strtoll(argv[5], NULL, 10));
    static struct sandbox sandbox;
    bool opened = sandbox_open(&sandbox, argv[2]);
    while ((session.answer.fd = handover_receive(STDIN_FILENO)) >= 0) {
        session_serve(&sandbox, opened, strtoll(argv[3], NULL, 10), strtoll(argv[4], NULL, 10));
        if (!opened || send(STDIN_FILENO, "", 1, MSG_NOSIGNAL) < 0)
            break;
        malloc_trim(0);
    }
    sandbox_close(&sandbox);
    return EXIT_SUCCESS;
}
