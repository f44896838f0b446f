/*
 * server.c: the HTTP side of `compilog ui`. It never waits for the collector: jobs do.
 *
 * GET gives the page's own files, which hold no data. POST /api/NAME takes a JSON object and the
 * token. Every request is checked by admit(), and every reply of ours leaves through reply().
 */
#include "client/web/server.h"

#include "client/web/access.h"
#include "client/web/answer.h"
#include "client/web/jobs.h"
#include "client/web/listener.h"
#include "common/memory.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define API_PREFIX "/api/"
#define TOKEN_HEADER "X-Compilog-Token"
#define JSON_TYPE "application/json"

enum {
    HEADERS_MAX_BYTES = 64 << 10, /* room for the cookies that other local servers have set */
    BODY_MAX_BYTES = 1 << 20,
    SILENCE_MAX_SECONDS = 10,
    STATUS_UNAUTHORIZED = 401,
    STATUS_FORBIDDEN = 403,
    STATUS_TOO_MANY = 429,
    STOP_SIGNALS = 3,
};

extern const struct embedded_file web_files[];

struct web_server {
    const struct collector *collector;
    struct event_base *base;
    struct evhttp *http;
    struct jobs *jobs;
    struct event *stops[STOP_SIGNALS];
    struct secret token;
    struct secret ticket;
    bool ticket_spent;
    uint16_t port;
};

/* A request whose job has not ended. */
struct pending {
    struct web_server *server;
    struct evhttp_request *request;
    const struct question *question;
    json_t *body;
    struct job *job;
    struct event *hangup;
};

static const char *const fixed_headers[][2] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
     "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
     "require-trusted-types-for 'script'; trusted-types 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "no-referrer"},
    {"Cross-Origin-Opener-Policy", "same-origin"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Cache-Control", "no-store"},
};

static const char *const file_types[][2] = {
    {".html", "text/html; charset=utf-8"},
    {".js", "text/javascript; charset=utf-8"},
    {".css", "text/css; charset=utf-8"},
    {".svg", "image/svg+xml"},
};

/* Sends what is in the request's output buffer. */
static void reply(struct evhttp_request *request, int status, const char *type)
{
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    for (size_t i = 0; i < sizeof fixed_headers / sizeof *fixed_headers; i++)
        evhttp_add_header(headers, fixed_headers[i][0], fixed_headers[i][1]);
    evhttp_add_header(headers, "Content-Type", type);
    evhttp_send_reply(request, status, NULL, NULL);
}

/* Neither text may need escaping. */
static void reply_field(struct evhttp_request *request, int status, const char *key,
                        const char *value)
{
    evbuffer_add_printf(evhttp_request_get_output_buffer(request), "{\"%s\":\"%s\"}\n", key, value);
    reply(request, status, JSON_TYPE);
}

static void refuse(struct evhttp_request *request, int status, const char *why)
{
    reply_field(request, status, "error", why);
}

static const char *header_of(struct evhttp_request *request, const char *name)
{
    return evhttp_find_header(evhttp_request_get_input_headers(request), name);
}

static int socket_of(struct evhttp_request *request)
{
    struct evhttp_connection *connection = evhttp_request_get_connection(request);
    return bufferevent_getfd(evhttp_connection_get_bufferevent(connection));
}

static void serve_file(struct evhttp_request *request, const char *path)
{
    const struct embedded_file *file = embedded_find(web_files, path[1] ? path + 1 : "index.html");
    for (size_t i = 0; file && i < sizeof file_types / sizeof *file_types; i++) {
        if (strcmp(strrchr(file->path, '.'), file_types[i][0]) != 0)
            continue;
        evbuffer_add_reference(evhttp_request_get_output_buffer(request), file->text, file->len,
                               NULL, NULL);
        reply(request, HTTP_OK, file_types[i][1]);
        return;
    }
    refuse(request, HTTP_NOTFOUND, "there is no such file");
}

static void pending_free(struct pending *pending)
{
    if (pending->hangup)
        event_free(pending->hangup);
    json_decref(pending->body);
    free(pending);
}

static int work(void *context, FILE *out)
{
    const struct pending *pending = context;
    return answer_write(pending->question, pending->server->collector, pending->body, out);
}

/* Takes `fd`. */
static bool attach_result(struct evhttp_request *request, int fd)
{
    struct stat result;
    bool known = fstat(fd, &result) == 0;
    struct evbuffer *output = evhttp_request_get_output_buffer(request);
    if (known && result.st_size && evbuffer_add_file(output, fd, 0, result.st_size) == 0)
        return true;
    close(fd);
    return known && !result.st_size;
}

static void on_done(void *context, int outcome, int fd)
{
    struct pending *pending = context;
    struct evhttp_request *request = pending->request;
    const char *type = pending->question->type;
    pending_free(pending);
    if (outcome < 0 || !attach_result(request, fd))
        refuse(request, HTTP_INTERNAL, "compilog ui could not finish the answer");
    else if (outcome == ANSWER_GIVEN)
        reply(request, HTTP_OK, type ? type : JSON_TYPE);
    else
        reply(request, outcome == ANSWER_REFUSED ? HTTP_BADREQUEST : HTTP_SERVUNAVAIL, JSON_TYPE);
}

/* evhttp does not watch a connection while its request is with us. */
static void on_readable(evutil_socket_t fd, short what, void *context)
{
    (void)what;
    struct pending *pending = context;
    char byte;
    if (recv(fd, &byte, 1, MSG_PEEK | MSG_DONTWAIT) > 0)
        return;
    jobs_cancel(pending->server->jobs, pending->job);
    on_done(pending, -1, -1);
}

static json_t *read_body(struct evhttp_request *request)
{
    struct evbuffer *input = evhttp_request_get_input_buffer(request);
    size_t len = evbuffer_get_length(input);
    json_t *body = len ? json_loadb((char *)evbuffer_pullup(input, -1), len, 0, NULL) : NULL;
    if (json_is_object(body))
        return body;
    json_decref(body);
    return NULL;
}

static void ask(struct web_server *server, struct evhttp_request *request,
                const struct question *question)
{
    json_t *body = read_body(request);
    if (!body) {
        refuse(request, HTTP_BADREQUEST, "the request is not a JSON object of UTF-8 text");
        return;
    }
    struct pending *pending = memory_zeroed(1, sizeof *pending);
    *pending = (struct pending){server, request, question, body, NULL, NULL};
    struct job_spec spec = {work, on_done, pending, question->may_be_slow};
    pending->job = jobs_add(server->jobs, &spec);
    if (!pending->job) {
        pending_free(pending);
        refuse(request, STATUS_TOO_MANY, "too many requests are waiting");
        return;
    }
    pending->hangup =
        memory_check(event_new(server->base, socket_of(request), EV_READ, on_readable, pending));
    event_add(pending->hangup, NULL);
}

static bool spend_ticket(struct web_server *server, struct evhttp_request *request)
{
    if (server->ticket_spent ||
        !secret_matches(&server->ticket, header_of(request, TOKEN_HEADER)) ||
        !access_peer_is_trusted(socket_of(request)))
        return false;
    server->ticket_spent = true;
    return true;
}

static void serve_data(struct web_server *server, struct evhttp_request *request, const char *name)
{
    const struct question *question = question_find(name);
    bool wants_token = strcmp(name, "token") == 0;
    if (evhttp_request_get_command(request) != EVHTTP_REQ_POST)
        refuse(request, HTTP_BADMETHOD, "data is asked for with POST");
    else if (!secret_matches(&server->token, header_of(request, TOKEN_HEADER)) &&
             !(wants_token && spend_ticket(server, request)))
        refuse(request, STATUS_UNAUTHORIZED, "the token is missing or wrong");
    else if (wants_token)
        reply_field(request, HTTP_OK, "token", server->token.hex);
    else if (!question)
        refuse(request, HTTP_NOTFOUND, "there is no such request");
    else
        ask(server, request, question);
}

static bool admit(struct evhttp_request *request)
{
    const char *host = header_of(request, "Host");
    if (!access_host_is_local(host))
        refuse(request, STATUS_FORBIDDEN, "the Host must be 127.0.0.1 or localhost");
    else if (!access_origin_matches(header_of(request, "Origin"), host))
        refuse(request, STATUS_FORBIDDEN, "the request comes from another site");
    else
        return true;
    return false;
}

static void on_request(struct evhttp_request *request, void *context)
{
    if (!admit(request))
        return;
    const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
    if (!path || *path != '/')
        refuse(request, HTTP_BADREQUEST, "the path must start with a slash");
    else if (strncmp(path, API_PREFIX, strlen(API_PREFIX)) == 0)
        serve_data(context, request, path + strlen(API_PREFIX));
    else if (evhttp_request_get_command(request) != EVHTTP_REQ_GET)
        refuse(request, HTTP_BADMETHOD, "files are asked for with GET");
    else
        serve_file(request, path);
}

static void on_rested(evutil_socket_t fd, short what, void *listener)
{
    (void)fd, (void)what;
    evconnlistener_enable(listener);
}

static void on_accept_error(struct evconnlistener *listener, void *context)
{
    (void)context;
    static const struct timeval rest = {.tv_sec = 1};
    if (event_base_once(evconnlistener_get_base(listener), -1, EV_TIMEOUT, on_rested, listener,
                        &rest) == 0)
        evconnlistener_disable(listener);
}

void web_listener_guard(struct evconnlistener *listener)
{
    evconnlistener_set_error_cb(listener, on_accept_error);
}

static int listen_on(struct web_server *server, uint16_t port)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET,
        .sin_port = htons(port),
        .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
    };
    socklen_t len = sizeof address;
    struct evconnlistener *listener = evconnlistener_new_bind(
        server->base, NULL, NULL, LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_REUSEABLE,
        -1, (struct sockaddr *)&address, (int)len);
    if (!listener)
        return errno ? -errno : -EIO;
    memory_check(evhttp_bind_listener(server->http, listener));
    web_listener_guard(listener);

    /* Connections inherit this. Without it, the end of a long reply waits 40 ms for an ack. */
    int fd = evconnlistener_get_fd(listener);
    if (setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) < 0 ||
        getsockname(fd, (struct sockaddr *)&address, &len) < 0)
        return -errno;
    server->port = ntohs(address.sin_port);
    return 0;
}

static void on_stop(evutil_socket_t number, short what, void *base)
{
    (void)number, (void)what;
    event_base_loopbreak(base);
}

static bool is_under_nohup(void)
{
    struct sigaction action;
    return sigaction(SIGHUP, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

int web_server_open(const struct collector *collector, uint16_t port, struct web_server **out)
{
    static const int stop_signals[STOP_SIGNALS] = {SIGHUP, SIGINT, SIGTERM};
    struct web_server *server = memory_zeroed(1, sizeof *server);
    server->collector = collector;
    server->base = memory_check(event_base_new());
    server->jobs = jobs_new(server->base);
    for (int i = 0; i < STOP_SIGNALS; i++) {
        server->stops[i] =
            memory_check(evsignal_new(server->base, stop_signals[i], on_stop, server->base));
        if (stop_signals[i] != SIGHUP || !is_under_nohup())
            event_add(server->stops[i], NULL);
    }
    signal(SIGPIPE, SIG_IGN);

    server->http = memory_check(evhttp_new(server->base));
    evhttp_set_max_headers_size(server->http, HEADERS_MAX_BYTES);
    evhttp_set_max_body_size(server->http, BODY_MAX_BYTES);
    evhttp_set_timeout(server->http, SILENCE_MAX_SECONDS);
    evhttp_set_allowed_methods(server->http, EVHTTP_REQ_GET | EVHTTP_REQ_POST);
    evhttp_set_gencb(server->http, on_request, server);

    int err = secret_make(&server->token);
    if (!err)
        err = secret_make(&server->ticket);
    if (!err)
        err = listen_on(server, port);
    if (err < 0) {
        web_server_close(server);
        return err;
    }
    *out = server;
    return 0;
}

void web_server_close(struct web_server *server)
{
    if (!server)
        return;
    jobs_free(server->jobs);
    evhttp_free(server->http);
    for (int i = 0; i < STOP_SIGNALS; i++)
        event_free(server->stops[i]);
    event_base_free(server->base);
    free(server);
}

uint16_t web_server_port(const struct web_server *server)
{
    return server->port;
}

const char *web_server_token(const struct web_server *server)
{
    return server->token.hex;
}

const char *web_server_ticket(const struct web_server *server)
{
    return server->ticket.hex;
}

int web_server_run(struct web_server *server)
{
    return event_base_dispatch(server->base) < 0 ? -EIO : 0;
}
