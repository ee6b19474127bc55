/* HTTPS: takes in a review, within the limits, and sends the answer. */
#include "wattle/base/log.h"
#include "wattle/worker/broker.h"
#include "wattle/worker/connections.h"
#include "webhook.h"

#define TLS_VERSIONS "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"
#define REQUEST_TOO_LARGE "the request is " TOO_LARGE

enum {
    IDLE_MS = 120000, /* longer than an API server keeps a connection that it does not use */
    LINGER_MS = 1000,
};

struct upload {
    const struct hook *hook;
    struct buffer body;
    unsigned refusal; /* a status, once the body is no longer kept */
    bool unread;      /* the request was answered before its body came */
};

static enum MHD_Result reply(struct MHD_Connection *connection, unsigned status, const char *text)
{
    char *line = text_format("%s\n", text);
    struct MHD_Response *response =
        check_alloc(MHD_create_response_from_buffer(strlen(line), line, MHD_RESPMEM_MUST_FREE));

    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE,
                            status == MHD_HTTP_OK ? "application/json"
                                                  : "text/plain; charset=utf-8");
    if (status == MHD_HTTP_METHOD_NOT_ALLOWED)
        MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, MHD_HTTP_METHOD_POST);
    if (status != MHD_HTTP_OK)
        log_write(LOG_LEVEL_DEBUG, "refused a request with status %u: %s", status, text);
    enum MHD_Result queued = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return queued;
}

static enum MHD_Result begin(const struct options *options, struct MHD_Connection *connection,
                             const char *path, const char *method, struct upload *upload)
{
    const char *length =
        MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_CONTENT_LENGTH);
    uint64_t bytes;

    client_allow(client_of(connection), REQUEST_MS);
    upload->hook = hook_at(path);
    upload->unread = length != NULL;
    if (!upload->hook)
        return reply(connection, MHD_HTTP_NOT_FOUND,
                     "try /validate-power, /validate-configmap or /validate-node");
    if (!hook_is_on(upload->hook, options))
        return reply(connection, MHD_HTTP_NOT_FOUND, "this hook is turned off");
    if (!text_equal(method, MHD_HTTP_METHOD_POST))
        return reply(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "POST an AdmissionReview");
    if (length && !text_scan_number(&length, MAX_DOCUMENT_BYTES, &bytes))
        return reply(connection, HTTP_TOO_LARGE, REQUEST_TOO_LARGE);
    upload->unread = false;
    return MHD_YES;
}

/* libmicrohttpd cannot answer in the middle of a body, so the rest of a refused one is dropped. */
static void add_to_body(struct client *client, struct upload *upload, const char *data,
                        size_t bytes)
{
    if (upload->refusal)
        return;
    if (upload->body.length + bytes > MAX_DOCUMENT_BYTES)
        upload->refusal = HTTP_TOO_LARGE;
    else if (!client_hold(client, upload->body.length + bytes))
        upload->refusal = MHD_HTTP_SERVICE_UNAVAILABLE;
    else
        buffer_add(&upload->body, data, bytes);
    if (upload->refusal) {
        buffer_free(&upload->body);
        client_hold(client, 0);
    }
}

static json_t *answer_to(const struct upload *upload, struct error *err)
{
    AUTO_JSON json_t *review = review_parse(buffer_text(&upload->body), upload->body.length);
    const struct cluster_view *cluster_view = cluster_view_acquire();
    json_t *answer = review_answer(upload->hook, cluster_view, review, err);

    cluster_view_release(cluster_view);
    return answer;
}

static enum MHD_Result finish(struct MHD_Connection *connection, const struct upload *upload)
{
    struct error err;

    if (upload->refusal)
        return reply(connection, upload->refusal,
                     upload->refusal == HTTP_TOO_LARGE ? REQUEST_TOO_LARGE
                                                       : "too many large requests at once");
    /* One address must not take all the CPU time and memory, however many reviews it sends. */
    if (!client_begin_turn(client_of(connection)))
        return MHD_NO;
    AUTO_JSON json_t *answer = answer_to(upload, &err);
    client_end_turn(client_of(connection));

    if (!answer)
        return reply(connection, MHD_HTTP_BAD_REQUEST, err.text);
    AUTO_FREE char *text = json_compact(answer);
    return reply(connection, MHD_HTTP_OK, text);
}

static enum MHD_Result serve(void *worker, struct MHD_Connection *connection, const char *path,
                             const char *method, const char *version, const char *data,
                             size_t *bytes, void **upload)
{
    (void)version;
    if (!*upload) {
        *upload = xcalloc(1, sizeof(struct upload));
        return begin(((struct worker *)worker)->options, connection, path, method, *upload);
    }
    if (*bytes == 0)
        return finish(connection, *upload);
    add_to_body(client_of(connection), *upload, data, *bytes);
    *bytes = 0;
    return MHD_YES;
}

/* Closing with unread data resets the socket, and a client still sending would see no answer. */
static void drain(int fd)
{
    char unwanted[1 << 14];
    int64_t until_ms = monotonic_ms() + REQUEST_MS;

    while (monotonic_ms() < until_ms && poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, LINGER_MS) > 0 &&
           recv(fd, unwanted, sizeof unwanted, MSG_DONTWAIT) > 0)
        continue;
}

static void request_ended(void *context, struct MHD_Connection *connection, void **state,
                          enum MHD_RequestTerminationCode how)
{
    AUTO_FREE struct upload *upload = *state;

    (void)context, (void)how;
    if (!upload)
        return;
    if (upload->unread)
        drain(client_socket(client_of(connection)));
    buffer_free(&upload->body);
    *state = NULL;
    client_hold(client_of(connection), 0);
    client_allow(client_of(connection), IDLE_MS);
}

int server_start(struct worker *worker, struct error *err)
{
    int listener_fd = broker_ask(worker->broker_fd, BROKER_LISTENER, 0, "");
    if (listener_fd < 0)
        return error_system(err, -listener_fd, "get the listening socket");

    /* clang-format off */
    struct MHD_Daemon *daemon = MHD_start_daemon(
        MHD_USE_TLS | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC,
        0, NULL, NULL, serve, worker,
        MHD_OPTION_LISTEN_SOCKET, listener_fd,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)MAX_CONNECTIONS,
        MHD_OPTION_HTTPS_PRIORITIES, TLS_VERSIONS,
        MHD_OPTION_HTTPS_CERT_CALLBACK2, certificate_retrieve,
        MHD_OPTION_NOTIFY_CONNECTION, connections_notify, NULL,
        MHD_OPTION_NOTIFY_COMPLETED, request_ended, NULL,
        MHD_OPTION_END);
    /* clang-format on */
    return daemon ? 0 : error_set(err, EIO, "cannot serve on %s", worker->options->webhook_addr);
}
