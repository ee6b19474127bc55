/* /metrics, /healthz and /readyz. */
#include "metrics.h"

#include <microhttpd.h>

#include "wattle/broker.h"
#include "wattle/worker.h"

enum {
    MAX_CONNECTIONS = 64,
    MAX_PER_CLIENT = 16, /* so that one client cannot crowd out the probes */
    IDLE_TIMEOUT_S = 10,
};

static void add_workers(struct buffer *out, const struct table *table)
{
    static const struct {
        const char *name, *help;
    } families[] = {
        { "worker_restarts_total", "Times that the supervisor has replaced the worker." },
        { "reconciles_total", "Passes that the worker has made." },
        { "reconcile_seconds_total", "Time that those passes took." },
        { "reconcile_errors", "Errors that the worker's last pass found." },
    };
    const struct section_header *supervisor = table->sections[0].header;

    for (size_t family = 0; family < COUNT_OF(families); family++) {
        add_family(out, families[family].name, families[family].help);
        for (unsigned member = SUPERVISOR + 1; member < table->member_count; member++) {
            if (table_dormant(table, member))
                continue;
            const struct pulse *pulse = table_pulse(table, member);
            const double values[] = { (double)supervisor->restarts[member], (double)pulse->passes,
                                      (double)pulse->busy_us / 1e6, (double)pulse->problems };
            buffer_printf(out, "wattle_%s{worker=\"%s\"} %.15g\n", families[family].name,
                          table->members[member].name, values[family]);
        }
    }
}

/* NULL if all is ready. */
static const char *why_not_ready(const struct worker *worker)
{
    const struct outcome_row *outcome = ROW_FIRST(&worker->view, outcome);

    for (unsigned i = 0; i < worker->table->section_count; i++) {
        const struct section *section = &worker->table->sections[i];
        if ((section->types & ~OBJECTS_ON_DEMAND) && section->header->generation == 0)
            return "waiting for the first complete list of objects";
    }
    if (outcome && outcome->phase == PHASE_HOLDING)
        return "waiting for the kubelet to say which CPUs the pods hold";
    return outcome && outcome->failed_controls ? "some controls could not be set" : NULL;
}

static unsigned answer(struct worker *worker, const char *path, struct buffer *body)
{
    worker_refresh(worker);
    const char *obstacle = why_not_ready(worker);

    if (text_equal(path, "/metrics")) {
        add_family(body, "build_info", "Always 1; the label gives the version.");
        buffer_printf(body, "wattle_build_info{version=\"" WATTLE_VERSION "\"} 1\n");
        add_single(body, "ready", "Whether /readyz succeeds.", !obstacle);
        add_workers(body, worker->table);
        if (worker->spec->reads & ROWS(control))
            add_hardware(body, &worker->view);
        add_energy(body, &worker->view);
        return MHD_HTTP_OK;
    }
    if (text_equal(path, "/readyz") && obstacle) {
        buffer_printf(body, "%s\n", obstacle);
        return MHD_HTTP_SERVICE_UNAVAILABLE;
    }
    bool known = text_equal(path, "/readyz") || text_equal(path, "/healthz");
    buffer_printf(body, known ? "ok\n" : "try /metrics, /healthz or /readyz\n");
    return known ? MHD_HTTP_OK : MHD_HTTP_NOT_FOUND;
}

static enum MHD_Result serve(void *worker, struct MHD_Connection *connection, const char *path,
                             const char *method, const char *version, const char *upload,
                             size_t *upload_bytes, void **state)
{
    AUTO_BUFFER struct buffer body = { 0 };

    (void)version, (void)upload, (void)state;
    *upload_bytes = 0; /* a body is of no interest */
    unsigned status = text_has_word("GET HEAD", method) ? answer(worker, path, &body)
                                                        : MHD_HTTP_METHOD_NOT_ALLOWED;
    struct MHD_Response *response =
        must(MHD_create_response_from_buffer(body.length, body.data, MHD_RESPMEM_MUST_COPY));
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE,
                            "text/plain; version=0.0.4; charset=utf-8");
    enum MHD_Result queued = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return queued;
}

int metrics_main(struct worker *worker, struct error *err)
{
    int listener_fd = broker_ask(worker->broker_fd, BROKER_LISTENER, 0, "");
    if (listener_fd < 0)
        return error_system(err, -listener_fd, "get the listening socket");

    struct MHD_Daemon *daemon =
        MHD_start_daemon(MHD_USE_EPOLL, 0, NULL, NULL, serve, worker, MHD_OPTION_LISTEN_SOCKET,
                         listener_fd, MHD_OPTION_CONNECTION_LIMIT, (unsigned)MAX_CONNECTIONS,
                         MHD_OPTION_PER_IP_CONNECTION_LIMIT, (unsigned)MAX_PER_CLIENT,
                         MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_TIMEOUT_S, MHD_OPTION_END);
    if (!daemon)
        return error_set(err, EIO, "cannot serve on %s", worker->options->metrics_addr);

    struct pollfd sockets = { MHD_get_daemon_info(daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd,
                              POLLIN, 0 };
    for (;;) {
        MHD_UNSIGNED_LONG_LONG timeout_ms;
        MHD_run(daemon);
        bool timed = MHD_get_timeout(daemon, &timeout_ms) == MHD_YES;
        worker_wait(worker, &sockets, 1, timed ? monotonic_ms() + (int64_t)timeout_ms : NEVER_MS);
    }
}
