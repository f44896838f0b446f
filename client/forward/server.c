/* server.c: sends statements and rows to ClickHouse, and judges its replies. */
#include "client/forward/server.h"

#include "client/link/input.h"
#include "common/memory.h"

#include <curl/curl.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define EXCEPTION_HEADER "X-ClickHouse-Exception-Code:"

enum {
    CONNECT_TIMEOUT_S = 10,
    REQUEST_TIMEOUT_S = 300,
    REPLY_MAX_BYTES = 64 << 10,
    QUOTED_MAX_BYTES = 400,
};

/* ClickHouse's error codes, each list ending with 0. */
static const long login_codes[] = {164, 192, 193, 194, 195, 291, 497, 516, 0};
static const long schema_codes[] = {8, 10, 16, 47, 53, 60, 81, 117, 0};

/* Whatever the user's profile says, success must mean that every row is written. */
static const char insert_settings[] =
    "&insert_distributed_sync=1"          /* else a Distributed table only queues the rows */
    "&insert_deduplicate=0"               /* else rows that were deleted cannot be sent again */
    "&input_format_skip_unknown_fields=0" /* a column that the table lacks is an error */
    "&input_format_allow_errors_num=0&input_format_allow_errors_ratio=0"
    "&wait_end_of_query=1"; /* holds the status back until the outcome is known */

struct server {
    CURL *curl;
    const char *url;
    struct server_features features;
    struct buf reply;
    long exception_code;
    char curl_error[CURL_ERROR_SIZE];
};

static bool has_part(CURLU *parsed, CURLUPart which)
{
    char *part = NULL;
    bool present = curl_url_get(parsed, which, &part, 0) == CURLUE_OK;
    curl_free(part);
    return present;
}

const char *server_check_url(const char *url)
{
    CURLU *parsed = memory_check(curl_url());
    const char *fault = NULL;
    if ((strncasecmp(url, "http://", 7) != 0 && strncasecmp(url, "https://", 8) != 0) ||
        curl_url_set(parsed, CURLUPART_URL, url, 0) != CURLUE_OK)
        fault = "must be like https://host:8443 or http://host:8123";
    else if (has_part(parsed, CURLUPART_USER) || has_part(parsed, CURLUPART_PASSWORD) ||
             strpbrk(url, "?#"))
        fault = "must hold no login and no parameters, which every user could read; "
                "put USER:PASSWORD in the file that --credentials names";
    curl_url_cleanup(parsed);
    return fault;
}

static size_t take_reply(char *bytes, size_t size, size_t count, void *context)
{
    struct server *server = context;
    if (server->reply.len < REPLY_MAX_BYTES)
        buf_append(&server->reply, bytes, size * count);
    return size * count;
}

static size_t take_header(char *bytes, size_t size, size_t count, void *context)
{
    struct server *server = context;
    size_t name_len = strlen(EXCEPTION_HEADER);
    /* A header ends in a newline, which stops strtol. */
    if (size * count > name_len && strncasecmp(bytes, EXCEPTION_HEADER, name_len) == 0)
        server->exception_code = strtol(bytes + name_len, NULL, 10);
    return size * count;
}

static int use_credentials(CURL *curl, const char *path, struct buf *why)
{
    struct input *input = NULL;
    struct input_line line = {0};
    int got = input_open(path, &input);
    if (got >= 0)
        got = input_next_line(input, &line);
    const char *colon = got > 0 ? memchr(line.text, ':', line.len) : NULL;
    if (colon) {
        char *login = memory_format("%.*s", (int)line.len, line.text);
        login[colon - line.text] = '\0';
        curl_easy_setopt(curl, CURLOPT_USERNAME, login);
        curl_easy_setopt(curl, CURLOPT_PASSWORD, login + strlen(login) + 1);
        free(login);
    } else {
        buf_printf(why, "cannot use the credentials in %s: %s", path,
                   got < 0 ? strerror(-got) : "its first line must be USER:PASSWORD");
    }
    input_close(input);
    return colon ? 0 : -EINVAL;
}

int server_open(const struct server_options *options, struct server **out, struct buf *why)
{
    struct server *server = memory_zeroed(1, sizeof *server);
    CURL *curl = server->curl = memory_check(curl_easy_init());
    server->url = options->url;
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "compilog-forward/" COMPILOG_VERSION);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_TIMEOUT_S);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)REQUEST_TIMEOUT_S);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, server->curl_error);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_reply);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, server);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, take_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, server);
    if (options->ca_path) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, options->ca_path);
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    }
    if (options->credentials_path && use_credentials(curl, options->credentials_path, why) < 0) {
        server_close(server);
        return -EINVAL;
    }
    *out = server;
    return 0;
}

void server_close(struct server *server)
{
    if (!server)
        return;
    curl_easy_cleanup(server->curl);
    buf_free(&server->reply);
    free(server);
}

void server_set_features(struct server *server, struct server_features features)
{
    server->features = features;
}

static bool is_among(long code, const long *codes)
{
    while (*codes && *codes != code)
        codes++;
    return *codes != 0;
}

static int explain(const struct server *server, long status, struct buf *why)
{
    const char *reply = buf_text(&server->reply);
    const char *exception = strstr(reply, "Code: ");
    long code = exception ? strtol(exception + strlen("Code: "), NULL, 10) : server->exception_code;
    const char *quoted = exception ? exception : reply + strspn(reply, " \r\n");
    size_t len = strcspn(quoted, "\r\n");
    if (status == 401 || status == 403 || is_among(code, login_codes))
        buf_printf(why, "%s refused the login; check --credentials and that user's rights",
                   server->url);
    else if (is_among(code, schema_codes))
        buf_printf(why, "the schema at %s is missing or does not match; see --init and --database",
                   server->url);
    else
        buf_printf(why, "%s answered with an error", server->url);
    buf_printf(why, " (HTTP %ld: %.*s)", status,
               (int)(len < QUOTED_MAX_BYTES ? len : QUOTED_MAX_BYTES), quoted);
    return -EIO;
}

static int post(struct server *server, const char *parameters, const char *encoding,
                const char *body, size_t len, bool answered, struct buf *why)
{
    char *url = memory_format("%s?%s", server->url, parameters);
    struct curl_slist *headers = memory_check(curl_slist_append(NULL, "Expect:"));
    memory_check(curl_slist_append(headers, "Content-Type: text/plain"));
    if (encoding)
        memory_check(curl_slist_append(headers, encoding));
    buf_clear(&server->reply);
    server->exception_code = 0;
    server->curl_error[0] = '\0';
    curl_easy_setopt(server->curl, CURLOPT_URL, url);
    curl_easy_setopt(server->curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(server->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)len);
    curl_easy_setopt(server->curl, CURLOPT_POSTFIELDS, body);

    long status = 0;
    CURLcode result = curl_easy_perform(server->curl);
    curl_easy_getinfo(server->curl, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_setopt(server->curl, CURLOPT_HTTPHEADER, NULL);
    curl_slist_free_all(headers);
    free(url);

    /* Once ClickHouse has sent its status, it can report a failure only in the body. */
    const char *reply = buf_text(&server->reply);
    bool failed = server->exception_code || strstr(reply, "Exception") ||
                  (!answered && reply[strspn(reply, " \r\n")]);
    if (failed || (status != 200 && result == CURLE_OK))
        return explain(server, status, why);
    if (result == CURLE_OK)
        return 0;
    buf_printf(why, "cannot reach %s: %s", server->url,
               *server->curl_error ? server->curl_error : curl_easy_strerror(result));
    return -ECONNREFUSED;
}

int server_query(struct server *server, const char *sql, struct buf *answer, struct buf *why)
{
    int err = post(server, "wait_end_of_query=1", NULL, sql, strlen(sql), answer != NULL, why);
    if (!err && answer)
        buf_puts(answer, buf_text(&server->reply));
    return err;
}

int server_insert(struct server *server, const char *table, const struct buf *gzipped,
                  struct buf *why)
{
    char *parameters = memory_format(
        "query=INSERT%%20INTO%%20%s%%20FORMAT%%20JSONEachRow%s%s%s", table, insert_settings,
        server->features.wait_for_async_insert ? "&wait_for_async_insert=1" : "",
        server->features.deduplicate_insert ? "&deduplicate_insert=disable" : "");
    int err =
        post(server, parameters, "Content-Encoding: gzip", gzipped->data, gzipped->len, false, why);
    free(parameters);
    return err;
}
