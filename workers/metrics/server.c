/*
 * Serves /metrics, /healthz and /readyz on one thread. Any pod can connect, and none may delay a
 * probe: a new client always gets in, each connection gets one answer, and answers are cheap.
 */
#include <netinet/in.h>
#include <netinet/tcp.h>

#include "metrics.h"
#include "wattle/worker/broker.h"
#include "wattle/worker/connections.h"

/* A page is served again for this many times as long as it took to make. */
enum { REUSE_FACTOR = 10 };

struct server {
    struct worker *worker;
    struct token token;
    struct page {
        struct MHD_Response *response; /* which counts its references */
        int64_t stale_at_us;
    } open_page, page_with_pods;
};

static struct MHD_Response *response_of(const struct buffer *body)
{
    struct MHD_Response *response = check_alloc(
        MHD_create_response_from_buffer(body->length, body->data, MHD_RESPMEM_MUST_COPY));

    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE,
                            "text/plain; version=0.0.4; charset=utf-8");
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONNECTION, "close");
    return response;
}

static enum MHD_Result reply(struct MHD_Connection *connection, unsigned status, const char *line)
{
    AUTO_BUFFER struct buffer body = { 0 };

    buffer_printf(&body, "%s\n", line);
    struct MHD_Response *response = response_of(&body);
    enum MHD_Result queued = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return queued;
}

/* A wrong token gets the open page and no error, so that a rotation does not fail the scrape. */
static enum MHD_Result reply_with_series(struct server *self, struct MHD_Connection *connection)
{
    bool name_pods = token_admits(
        &self->token, self->worker,
        MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_AUTHORIZATION));
    struct page *page = name_pods ? &self->page_with_pods : &self->open_page;
    int64_t began_us = monotonic_us();

    if (began_us >= page->stale_at_us) {
        AUTO_BUFFER struct buffer body = { 0 };
        add_all_series(&body, self->worker, name_pods);
        if (page->response)
            MHD_destroy_response(page->response);
        page->response = response_of(&body);
        page->stale_at_us = began_us + (monotonic_us() - began_us) * REUSE_FACTOR;
    }
    return MHD_queue_response(connection, MHD_HTTP_OK, page->response);
}

static enum MHD_Result serve(void *server, struct MHD_Connection *connection, const char *path,
                             const char *method, const char *version, const char *upload,
                             size_t *upload_bytes, void **state)
{
    struct server *self = server;

    (void)version, (void)upload, (void)state;
    *upload_bytes = 0; /* a body is of no interest */
    if (!text_has_word("GET HEAD", method))
        return reply(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "use GET");
    if (text_equal(path, "/healthz"))
        return reply(connection, MHD_HTTP_OK, "ok");

    worker_refresh(self->worker);
    if (text_equal(path, "/metrics"))
        return reply_with_series(self, connection);
    if (!text_equal(path, "/readyz"))
        return reply(connection, MHD_HTTP_NOT_FOUND, "try /metrics, /healthz or /readyz");
    const char *obstacle = why_not_ready(self->worker);
    return obstacle ? reply(connection, MHD_HTTP_SERVICE_UNAVAILABLE, obstacle)
                    : reply(connection, MHD_HTTP_OK, "ok");
}

static int get_listener(const struct worker *worker, struct error *err)
{
    AUTO_CLOSE int fd = broker_ask(worker->broker_fd, BROKER_LISTENER, 0, "");
    const int defer_s = 1, unread_ms = REQUEST_MS;

    if (fd < 0)
        return error_system(err, -fd, "get the listening socket");
    /*
     * With TCP_DEFER_ACCEPT, a probe is accepted together with its request, and so is answered
     * before a flood can push it out. With TCP_USER_TIMEOUT, the kernel drops a reply that is not
     * being read.
     */
    if (setsockopt(fd, IPPROTO_TCP, TCP_DEFER_ACCEPT, &defer_s, sizeof defer_s) < 0 ||
        setsockopt(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, &unread_ms, sizeof unread_ms) < 0)
        return error_system(err, errno, "set the options of the listening socket");
    return take_fd(&fd);
}

static unsigned count_connections(struct MHD_Daemon *daemon)
{
    return MHD_get_daemon_info(daemon, MHD_DAEMON_INFO_CURRENT_CONNECTIONS)->num_connections;
}

/* Returns when to call again, unless a socket becomes ready sooner. */
static int64_t run_once(struct MHD_Daemon *daemon)
{
    unsigned before = count_connections(daemon);
    MHD_UNSIGNED_LONG_LONG timeout_ms;

    MHD_run(daemon);
    int64_t sweep_at_ms = connections_sweep();

    /*
     * Out of descriptors, libmicrohttpd stops listening. It starts again only in the run after the
     * one in which a connection has closed, and does not ask for that run.
     */
    if (count_connections(daemon) < before)
        return 0;
    if (MHD_get_timeout(daemon, &timeout_ms) == MHD_NO)
        return sweep_at_ms;
    return MIN(sweep_at_ms, monotonic_ms() + (int64_t)timeout_ms);
}

int metrics_main(struct worker *worker, struct error *err)
{
    struct server self = { .worker = worker };
    int listener_fd = get_listener(worker, err);

    if (listener_fd < 0)
        return listener_fd;

    /* clang-format off */
    struct MHD_Daemon *daemon = MHD_start_daemon(
        MHD_USE_EPOLL, 0, NULL, NULL, serve, &self,
        MHD_OPTION_LISTEN_SOCKET, listener_fd,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)MAX_CONNECTIONS,
        MHD_OPTION_NOTIFY_CONNECTION, connections_notify, NULL,
        MHD_OPTION_END);
    /* clang-format on */
    if (!daemon)
        return error_set(err, EIO, "cannot serve on %s", worker->options->metrics_addr);

    struct pollfd sockets = { MHD_get_daemon_info(daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd,
                              POLLIN, 0 };
    for (;;)
        worker_wait(worker, &sockets, 1, run_once(daemon));
}
