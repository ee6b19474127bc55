/* /metrics, /healthz and /readyz. */
#include <microhttpd.h>

#include "wattle/broker.h"
#include "wattle/machine.h"
#include "wattle/plan.h"
#include "wattle/worker.h"

enum {
    MAX_CONNECTIONS = 64,
    MAX_PER_CLIENT = 16, /* so that one client cannot crowd out the probes */
    IDLE_TIMEOUT_S = 10,
};

static void add_family(struct buffer *out, const char *name, const char *type, const char *help)
{
    buffer_printf(out, "# HELP wattle_%s %s\n# TYPE wattle_%s %s\n", name, help, name, type);
}

static void add_single(struct buffer *out, const char *name, const char *help, uint64_t value)
{
    add_family(out, name, text_ends_with(name, "_total") ? "counter" : "gauge", help);
    buffer_printf(out, "wattle_%s %llu\n", name, (unsigned long long)value);
}

/* Rows hold no control characters, which leaves two to escape. */
static void add_label(struct buffer *out, const char *name, const char *value)
{
    buffer_printf(out, "%s%s=\"", out->length ? "," : "", name);
    for (; *value; value++)
        buffer_printf(out, *value == '"' || *value == '\\' ? "\\%c" : "%c", *value);
    buffer_printf(out, "\"");
}

static void add_workers(struct buffer *out, const struct table *table)
{
    static const struct {
        const char *name, *type, *help;
    } families[] = {
        { "worker_restarts_total", "counter",
          "Times that the supervisor has replaced the worker." },
        { "reconciles_total", "counter", "Passes that the worker has made." },
        { "reconcile_seconds_total", "counter", "Time that those passes took." },
        { "reconcile_errors", "gauge", "Errors that the worker's last pass found." },
    };
    const struct section_header *supervisor = table->sections[0].header;

    for (size_t family = 0; family < COUNT_OF(families); family++) {
        add_family(out, families[family].name, families[family].type, families[family].help);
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

/* The CPUs of one kind of claim and one profile: a series for each pod would never end. */
struct pool_series {
    struct buffer labels;
    struct cpus cpus, policies;
};

/* Fills `out` for the first pool of each series, and returns false for the others. */
static bool gather_series(const struct rows *view, const struct pool_row *first,
                          struct pool_series *out)
{
    ROW_EACH (view, pool, pool) {
        if (pool->claim.kind != first->claim.kind ||
            !text_equal(pool->claim.profile, first->claim.profile))
            continue;
        if (pool < first)
            return false;
        cpus_merge(&out->cpus, &pool->claim.cpus);
    }
    ROW_EACH (view, cpu, cpu)
        if (cpus_has(&out->cpus, cpu->id))
            cpus_add(&out->policies, cpu->policy);
    add_label(&out->labels, "pool", claim_kind_name(first->claim.kind));
    add_label(&out->labels, "profile", first->claim.profile);
    return true;
}

static void add_limit(struct buffer *out, const char *family, const struct rows *view,
                      const struct pool_series *series, enum control_kind kind, bool actual)
{
    uint64_t sum_khz = 0, count = 0;
    uint32_t khz;

    ROW_EACH (view, control, control) {
        if (control->id.kind == kind && cpus_has(&series->policies, control->id.unit) &&
            text_to_u32(actual ? control->actual : control->wanted, &khz)) {
            sum_khz += khz;
            count++;
        }
    }
    if (count)
        buffer_printf(out, "wattle_%s{%s,limit=\"%s\"} %.0f\n", family,
                      buffer_text(&series->labels), controls[kind].name,
                      1e3 * (double)sum_khz / (double)count);
}

static void add_pools(struct buffer *out, const struct rows *view)
{
    AUTO_BUFFER struct buffer wanted = { 0 };
    AUTO_BUFFER struct buffer actual = { 0 };

    add_family(out, "pool_cpus", "gauge", "CPUs in the pool.");
    add_family(&wanted, "pool_wanted_hertz", "gauge",
               "Frequency limit that the plan asks for, averaged over the pool.");
    add_family(&actual, "pool_actual_hertz", "gauge",
               "Frequency limit last read back, averaged over the pool.");
    ROW_EACH (view, pool, pool) {
        struct pool_series series = { 0 };
        if (!gather_series(view, pool, &series))
            continue;
        buffer_printf(out, "wattle_pool_cpus{%s} %u\n", buffer_text(&series.labels),
                      cpus_count(&series.cpus));
        for (enum control_kind kind = CONTROL_MIN; kind <= CONTROL_MAX; kind++) {
            add_limit(&wanted, "pool_wanted_hertz", view, &series, kind, false);
            add_limit(&actual, "pool_actual_hertz", view, &series, kind, true);
        }
        buffer_free(&series.labels);
    }
    buffer_printf(out, "%s%s", buffer_text(&wanted), buffer_text(&actual));
}

static void add_hardware(struct buffer *out, const struct rows *view)
{
    uint64_t in_state[CONTROL_STATES] = { 0 };

    ROW_EACH (view, counters, counters) {
        add_single(out, "control_writes_total", "Values written to the hardware.",
                   counters->writes);
        add_single(out, "control_write_errors_total", "Writes that the kernel refused.",
                   counters->write_errors);
        add_single(out, "drift_repairs_total", "Controls found changed and written again.",
                   counters->repairs);
    }
    ROW_EACH (view, kubelet, kubelet)
        add_single(out, "containers_tuned_late_total",
                   "Containers whose CPUs became known only after they had started.",
                   kubelet->late_grants);

    ROW_EACH (view, control, control)
        in_state[control->state]++;
    add_family(out, "controls", "gauge", "Controls that Wattle manages, by state.");
    for (enum control_state state = 0; state < CONTROL_STATES; state++)
        buffer_printf(out, "wattle_controls{state=\"%s\"} %llu\n", control_state_name(state),
                      (unsigned long long)in_state[state]);
    add_pools(out, view);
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
        add_family(body, "build_info", "gauge", "Always 1; the label gives the version.");
        buffer_printf(body, "wattle_build_info{version=\"" WATTLE_VERSION "\"} 1\n");
        add_single(body, "ready", "Whether /readyz succeeds.", !obstacle);
        add_workers(body, worker->table);
        if (worker->spec->reads & ROWS(control))
            add_hardware(body, &worker->view);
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
