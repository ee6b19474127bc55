/* The `kubelet` worker: polls the PodResources API for which container holds which CPUs. */
#include "allocatable.h"
#include "config.h"
#include "grants.h"
#include "listing.h"
#include "unknown_holders.h"
#include "wattle/base/log.h"
#include "wattle/base/ratelimit.h"
#include "wattle/client/grpc.h"
#include "wattle/model/pod.h"
#include "wattle/worker/worker.h"

enum output {
    GRANTS,
    ALLOCATABLE,
};

enum {
    CALL_TIMEOUT_MS = 2000,

    /* After a pod changes, the pause between calls grows with the time that has passed. */
    SHORTEST_PAUSE_MS = 2,
    GRANT_PAUSE_MS = 100, /* the longest pause while a pod may still be starting */
    OVERDUE_PAUSE_MS = 1000,
    CONFIRMATION_PAUSE_MS = 50, /* the shortest pause while a grant awaits confirmation */
    RETRY_MS = 500,

    ALLOCATABLE_FRESH_MS = 2000,
};

struct kubelet {
    struct worker *worker;
    struct grants grants;
    struct grpc_peer kubelet;
    struct grpc_peer dra;      /* a DRA driver for CPUs, which most nodes do not have */
    Kubelet__Listing *listing; /* the kubelet's last one, kept during a call to the DRA driver */
    int64_t pods_changed_ms, call_at_ms;
    struct ratelimit ratelimit;
    bool failing;

    /* With FEATURE_ALLOCATABLE */
    bool wants_allocatable;
    struct rows allocatable_rows;
    struct live_pods live_pods;
    Kubelet__Allocatable *allocatable;
    int64_t allocatable_ms;
    int64_t incomplete_since_ms; /* since when listings have lacked a running pod, or 0 */
};

static void *call_kubelet(struct kubelet *self, const char *method,
                          const ProtobufCMessageDescriptor *type)
{
    struct error err;

    ratelimit_take(&self->ratelimit);
    void *reply = grpc_peer_fetch(&self->kubelet, method, type, &err);

    /* Without a pod that could hold CPUs, a machine need not have a kubelet at all. */
    if (!reply && !self->failing && (self->wants_allocatable || self->grants.requester_count)) {
        log_warning("the kubelet does not answer: %s", err.text);
        self->failing = true;
    }
    return reply;
}

static void read_allocatable(struct kubelet *self)
{
    Kubelet__Allocatable *fresh = call_kubelet(
        self, POD_RESOURCES_SERVICE "GetAllocatableResources", &kubelet__allocatable__descriptor);

    if (!fresh)
        return;
    kubelet__allocatable__free_unpacked(self->allocatable, NULL);
    self->allocatable = fresh;
    self->allocatable_ms = monotonic_ms();
    kubelet_config_update(self->worker, fresh->n_cpus > 0, &self->allocatable_rows);
}

/* A restarted kubelet knows neither its pods nor its CPUs at first, so incomplete listings wait. */
static void update_allocatable(struct kubelet *self, const Kubelet__Listing *listing)
{
    bool was_incomplete = self->incomplete_since_ms != 0;
    bool has_node_pods = table_features(self->worker->table) & FEATURE_NODE_PODS;

    if (!worker_has(self->worker, OBJECTS(NODE) | (has_node_pods ? OBJECTS(NODE_POD) : 0)))
        return;
    if (!listing_omits_node_pods(listing, &self->worker->view))
        self->incomplete_since_ms = 0;
    else if (!self->incomplete_since_ms)
        self->incomplete_since_ms = monotonic_ms();
    if (self->incomplete_since_ms &&
        monotonic_ms() - self->incomplete_since_ms < KUBELET_RESTART_MS)
        return;

    if (was_incomplete || !self->allocatable ||
        monotonic_ms() - self->allocatable_ms >= ALLOCATABLE_FRESH_MS)
        read_allocatable(self);
    if (!self->allocatable)
        return;
    rows_clear(&self->allocatable_rows, ROWS(cpu_manager) | ROWS(zone_resource));
    self->live_pods.trusts_listing = !has_node_pods || !*self->grants.static_suffix;
    live_pods_update(&self->live_pods, listing, &self->worker->view, monotonic_ms());
    allocatable_count(self->allocatable, listing, &self->live_pods, &self->allocatable_rows);
}

static void read_listing(struct kubelet *self)
{
    grants_update_overdue(&self->grants, monotonic_ms());
    AUTO_MESSAGE Kubelet__Listing *listing =
        call_kubelet(self, POD_RESOURCES_SERVICE "List", &kubelet__listing__descriptor);

    grants_update_silent(&self->grants, !listing);
    if (!listing)
        return;
    if (self->failing && (self->allocatable || !self->wants_allocatable)) {
        log_info("the kubelet answers again");
        self->failing = false;
    }

    grants_add_listing(&self->grants, listing, false);
    if (!self->dra.stream && grants_lack_claimed_cpus(&self->grants))
        grpc_peer_start(&self->dra, POD_RESOURCES_SERVICE "List", NULL, &(struct error){ 0 });
    self->grants.claims_pending = self->dra.stream != NULL;
    grants_resolve(&self->grants, listing, monotonic_ms());
    unknown_holders_update(&self->grants.rows, listing,
                           grants_pods_are_stale(&self->grants) ? "" : self->grants.static_suffix,
                           monotonic_ms());
    if (self->wants_allocatable)
        update_allocatable(self, listing);
    if (self->dra.stream) {
        grpc_free_message(&self->listing);
        self->listing = listing;
        listing = NULL;
    }
}

static void read_dra_listing(struct kubelet *self)
{
    AUTO_BUFFER struct buffer reply = { 0 };
    struct error err;

    int result = grpc_peer_poll(&self->dra, &reply, &err);
    if (result == 0)
        return;
    grpc_peer_disconnect(&self->dra);
    if (result < 0)
        log_write(LOG_LEVEL_DEBUG, "the DRA driver: %s",
                  result == -ETIMEDOUT ? "it does not answer" : err.text);

    AUTO_MESSAGE Kubelet__Listing *claimed =
        result > 0 ? grpc_unpack(&kubelet__listing__descriptor, &reply) : NULL;
    if (claimed)
        grants_add_listing(&self->grants, claimed, true);
    self->grants.claims_pending = false;
    grants_resolve(&self->grants, self->listing, monotonic_ms());
    grpc_free_message(&self->listing);
    self->listing = NULL;
}

static int64_t pause_ms(const struct kubelet *self)
{
    const struct rows *pods = &self->worker->view;
    int64_t waited_ms = monotonic_ms() - self->pods_changed_ms;
    int64_t longest_ms = self->worker->options->kubelet_sync_ms;
    enum awaiting awaiting = grants_awaited(&self->grants);
    bool incomplete = self->incomplete_since_ms &&
                      monotonic_ms() - self->incomplete_since_ms < 2 * (int64_t)KUBELET_RESTART_MS;

    if (self->failing || incomplete || awaiting == AWAITING_GRANT ||
        grants_pods_are_stale(&self->grants) || unknown_holders_any_unlisted(&self->grants.rows))
        longest_ms = MIN(longest_ms, OVERDUE_PAUSE_MS);
    if (self->wants_allocatable)
        longest_ms = pod_poll_interval_ms(pods, waited_ms, longest_ms);
    if (awaiting == AWAITING_GRANT && waited_ms < POD_STARTING_MS)
        return MIN(CLAMP(waited_ms / 2, SHORTEST_PAUSE_MS, GRANT_PAUSE_MS), longest_ms);
    if (awaiting == AWAITING_CONFIRMATION)
        return MIN(MAX(waited_ms / 2, CONFIRMATION_PAUSE_MS), longest_ms);
    return longest_ms;
}

static int64_t next_call_ms(const struct kubelet *self)
{
    return MAX(self->call_at_ms, ratelimit_next_ms(&self->ratelimit));
}

/* Returns whether an input changed in a way that calls for a new listing. */
static bool refresh_inputs(struct kubelet *self)
{
    struct worker *worker = self->worker;
    row_mask changed = worker_refresh(worker);
    bool wanted_allocatable = self->wants_allocatable;

    self->wants_allocatable = table_features(worker->table) & FEATURE_ALLOCATABLE;
    if (!self->wants_allocatable)
        rows_clear(&self->allocatable_rows, ALL_ROWS);
    if (self->wants_allocatable != wanted_allocatable) {
        kubelet__allocatable__free_unpacked(self->allocatable, NULL);
        self->allocatable = NULL;
    }
    if (changed & OBJECTS(POD))
        grants_set_pods(&self->grants, &worker->view);
    return (changed & (OBJECTS(POD) | ROWS(pods_outage))) ||
           (self->wants_allocatable &&
            (!wanted_allocatable || (changed & (OBJECTS(NODE_POD) | OBJECTS(NODE)))));
}

/* Returns when there will next be something to do. */
static int64_t step(struct kubelet *self)
{
    struct worker *worker = self->worker;
    int64_t began_us = monotonic_us();
    bool changed = refresh_inputs(self);

    if (!worker_has(worker, OBJECTS(POD))) {
        worker_finish(worker);
        return NEVER_MS;
    }
    if (changed)
        self->pods_changed_ms = self->call_at_ms = monotonic_ms();
    bool due = monotonic_ms() >= next_call_ms(self);
    if (due) {
        read_listing(self);
        self->call_at_ms = monotonic_ms() + pause_ms(self);
    }
    read_dra_listing(self);
    if (changed || due)
        worker_account(worker, began_us);

    if (!worker_publish(worker, GRANTS, &self->grants.rows) ||
        !worker_publish(worker, ALLOCATABLE, &self->allocatable_rows))
        return monotonic_ms() + RETRY_MS;
    worker_finish(worker);
    return MIN(next_call_ms(self), grpc_peer_deadline_ms(&self->dra));
}

int kubelet_main(struct worker *worker, struct error *err)
{
    const struct options *options = worker->options;
    struct kubelet self = {
        .worker = worker,
        .grants.pods = &worker->view,
        .live_pods.node_name = options->node_name,
        .ratelimit = kubelet_ratelimit(options),
        .kubelet = { worker->broker_fd, BROKER_KUBELET, CALL_TIMEOUT_MS, .shrink = listing_shrink },
        .dra = { worker->broker_fd, BROKER_DRA_DRIVER, .timeout_ms = CALL_TIMEOUT_MS },
    };

    /* Without a source of pods, the empty suffix makes every pod an unknown holder. */
    if (options_have_pods(options))
        TEXT_PRINT(self.grants.static_suffix, "-%s", options->node_name);

    (void)err;
    worker_read_own_output(worker, GRANTS, &self.grants.rows);
    worker_read_own_output(worker, ALLOCATABLE, &self.allocatable_rows);
    for (;;) {
        int64_t deadline_ms = step(&self);
        struct pollfd dra_socket =
            self.dra.stream ? grpc_pollfd(self.dra.channel) : (struct pollfd){ .fd = -1 };
        worker_wait(worker, &dra_socket, 1, deadline_ms);
    }
}
