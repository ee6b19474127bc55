/* Listens to advisors, and publishes their advice for as long as they repeat it. */
#include "advisor.h"

#include <stdlib.h>

#include "wattle/worker/broker.h"

enum output {
    ADVICE,
    PROBLEMS,
    OUTPUTS,
};

enum {
    POD_LIST_WAIT_MS = 2000, /* no list comes while the API server is down */
    PUBLISH_GAP_MS = 1000,   /* so that no advisor can make the node's settings or status flicker */

    /* However much the peers send, the worker spends a tenth of a CPU on them, after a burst. */
    COST_FACTOR = 10,
    MIN_COST_US = 1000,
    BURST_US = 1000000,
    MAX_THROTTLE_US = 250000,
};

struct advisor {
    struct hub hub;
    struct server server;
    struct registry registry;
    struct session session; /* with the advisor on the fixed socket */
    int64_t started_ms;
    int64_t budget_us; /* the time until which past rounds have used up the CPU budget */
    struct published {
        struct buffer bytes;
        int64_t again_at_ms;
    } published[OUTPUTS];
};

void hub_wait_for(struct hub *hub, struct pollfd descriptor)
{
    if (hub->wait_count < MAX_WAITS)
        hub->waits[hub->wait_count++] = descriptor;
}

bool hub_due(struct hub *hub, int64_t time_ms)
{
    if (time_ms > hub->now_ms)
        hub->wake_at_ms = MIN(hub->wake_at_ms, time_ms);
    return time_ms <= hub->now_ms;
}

static int compare_advice(const void *a, const void *b)
{
    const struct advice_row *first = a, *second = b;
    int order = strcmp(first->advisor, second->advisor);
    return order ? order : COMPARE(first->pool, second->pool);
}

int hub_take_advice(struct hub *hub, const char *advisor, const struct rows *advice,
                    struct error *err)
{
    struct row_list *list = &hub->advice.of[ROW_advice];

    for (size_t i = 0; i < list->count; i++) {
        struct advice_row *row = (struct advice_row *)list->items + i;
        if (text_equal(row->advisor, advisor))
            row->expires_ms = 0;
    }
    rows_expire(&hub->advice, hub->now_ms);
    if (!advice || ROW_COUNT(advice, advice) == 0)
        return 0;
    if (list->count + ROW_COUNT(advice, advice) > MAX_ADVICE)
        return error_set(err, E2BIG, "too many advisors' advice is in force");

    ROW_EACH (advice, advice, given) {
        struct advice_row *row = memcpy(ROW_ADD(&hub->advice, advice), given, sizeof *given);
        row->expires_ms = hub->now_ms + hub->worker->options->advice_ttl_ms;
        TEXT_COPY(row->advisor, advisor);
    }
    qsort(list->items, list->count, sizeof(struct advice_row), compare_advice);
    return 0;
}

static void run_socket_advisor(struct advisor *self, bool alone)
{
    struct session *session = &self->session;
    struct hub *hub = &self->hub;

    if (!session->connection.channel && hub_due(hub, session->retry_at_ms)) {
        int fd = broker_ask(hub->worker->broker_fd, BROKER_ADVISOR, 0, "");
        if (fd >= 0) {
            if (session->last_error.code == ENOENT || session->last_error.code == ECONNREFUSED)
                session->last_error = (struct error){ 0 }; /* the socket now accepts */
            session_open(session, fd);
        } else {
            error_system(&session->last_error, fd == -EXDEV ? ENOTSOCK : -fd, "connect to %.200s",
                         hub->worker->options->cpu_advisor_socket);
            session_fail(session, hub, HEARTBEAT_MS);
        }
    }
    if (session->connection.channel && session_run(session, hub) < 0)
        session_fail(session, hub, LAST_RETRY_MS);
    hub_due(hub, session->retry_at_ms);

    /* The fixed socket may be missing on a node that has plugins. */
    if (session->last_error.code && (alone || session->last_error.code != ENOENT))
        problem_add(&hub->problems, &this_node, SEVERITY_WARNING, "advisor " SOCKET_ADVISOR ": %s",
                    session->last_error.text);
}

/* Warns of advised sizes that have no effect. The planner warns of unused profiles and limits. */
static void report_unused_sizes(struct hub *hub)
{
    const struct settings_row *settings = ROW_FIRST(&hub->worker->view, settings);
    const char *sizer = advice_sizer(&hub->advice), *reported = "";

    ROW_EACH (&hub->advice, advice, advice) {
        if (!advice->sized || text_equal(advice->advisor, reported))
            continue;
        reported = advice->advisor;
        if (!settings || !settings->reclaim)
            problem_add(&hub->problems, &this_node, SEVERITY_WARNING,
                        "advisor %s: sizes have no effect while reclaim is off", reported);
        else if (!text_equal(reported, sizer))
            problem_add(&hub->problems, &this_node, SEVERITY_WARNING,
                        "advisor %s: sizes are left to advisor %s, which comes first by name",
                        reported, sizer);
    }
}

static void publish(struct advisor *self, enum output output, const struct rows *rows)
{
    struct published *last = &self->published[output];
    struct hub *hub = &self->hub;
    AUTO_BUFFER struct buffer bytes = { 0 };

    rows_encode(rows, ALL_ROWS, &bytes);
    if (buffer_equal(&bytes, &last->bytes) || !hub_due(hub, last->again_at_ms))
        return;
    last->again_at_ms = hub->now_ms + MIN(PUBLISH_GAP_MS, hub->worker->options->advice_ttl_ms / 4);
    if (worker_publish_bytes(hub->worker, output, &bytes)) {
        buffer_clear(&last->bytes);
        buffer_add(&last->bytes, bytes.data, bytes.length);
    } else {
        hub_due(hub, last->again_at_ms);
    }
}

/* Checking advice needs the machine and its profiles, and a session starts by sending the pods. */
static bool ready(struct advisor *self)
{
    const struct worker *worker = self->hub.worker;

    return ROW_FIRST(&worker->view, machine) && worker_has(worker, ROWS(effective_profile)) &&
           (worker_has(worker, OBJECTS(NODE_POD)) ||
            hub_due(&self->hub, self->started_ms + POD_LIST_WAIT_MS));
}

static void run_round(struct advisor *self)
{
    struct hub *hub = &self->hub;

    hub->now_ms = monotonic_ms();
    hub->wake_at_ms = NEVER_MS;
    hub->wait_count = 0;
    rows_clear(&hub->problems, ALL_ROWS);
    hub->pods_version += (worker_refresh(hub->worker) & (OBJECTS(NODE_POD) | QOS_ROWS)) != 0;
    rows_expire(&hub->advice, hub->now_ms);

    if (worker_stopping(hub->worker)) {
        /* With --on-exit=keep, advice would otherwise stay in force and never expire. */
        rows_clear(&hub->advice, ALL_ROWS);
        self->published[ADVICE].again_at_ms = 0;
    } else if (ready(self)) {
        /* The server comes first: an advisor may call GetCheckpoint once Wattle connects. */
        server_run(&self->server, hub);
        run_socket_advisor(self, registry_run(&self->registry, hub) == 0);
        report_unused_sizes(hub);
    }
    publish(self, ADVICE, &hub->advice);
    publish(self, PROBLEMS, &hub->problems);
    hub_due(hub, rows_expiry_ms(&hub->advice));
    worker_finish(hub->worker);
}

static void throttle_and_wait(struct advisor *self, int64_t began_us)
{
    struct hub *hub = &self->hub;
    int64_t now_us = monotonic_us();
    int64_t cost_us = MAX(COST_FACTOR * (now_us - began_us), MIN_COST_US);

    self->budget_us = MAX(self->budget_us, began_us) + cost_us;
    self->budget_us = MIN(self->budget_us, now_us + BURST_US + MAX_THROTTLE_US);
    if (self->budget_us > now_us + BURST_US)
        worker_wait(hub->worker, NULL, 0, (self->budget_us - BURST_US) / 1000 + 1);
    else
        worker_wait(hub->worker, hub->waits, hub->wait_count, hub->wake_at_ms);
}

int advisor_main(struct worker *worker, struct error *err)
{
    struct advisor self = {
        .hub = { .worker = worker, .pods_version = 1 },
        .server = { .worker = worker, .listener_fd = -1 },
        .registry = { .watch_fd = -1, .scanned_ms = INT32_MIN },
        .session.name = SOCKET_ADVISOR,
        .started_ms = monotonic_ms(),
    };
    bool has_kubelet = options_have_pods(worker->options);

    (void)err;
    worker_demand(worker,
                  FEATURE_NODE_PODS | FEATURE_TOPOLOGY | (has_kubelet ? FEATURE_ALLOCATABLE : 0));

    /* Advice that this worker published before a crash stays in force until it expires. */
    for (enum output output = 0; output < OUTPUTS; output++) {
        AUTO_ROWS struct rows before = { 0 };
        worker_read_own_output(worker, output, &before);
        rows_encode(&before, ALL_ROWS, &self.published[output].bytes);
        rows_append(&self.hub.advice, &before, ROWS(advice));
    }
    for (;;) {
        int64_t began_us = monotonic_us();
        run_round(&self);
        worker_account(worker, began_us);
        throttle_and_wait(&self, began_us);
    }
}
