/* Asks the kubelet which container holds which CPUs: often while a pod waits, else seldom. */
#include "grants.h"
#include "wattle/broker.h"
#include "wattle/grpc.h"
#include "wattle/log.h"
#include "wattle/worker.h"

#define LIST_METHOD "/v1.PodResourcesLister/List"
#define AUTO_LISTING __attribute__((cleanup(free_listing)))

enum {
    CALL_TIMEOUT_MS = 2000,
    RESYNC_MS = 30000,

    /* All of the kubelet's clients share 100 calls a second, in bursts of 10. */
    CALL_SPACING_MS = 25,
    CALL_BURST = 5,

    /* After a pod changes, the pause between calls grows with the time that has passed. */
    SHORTEST_PAUSE_MS = 2,
    GRANT_PAUSE_MS = 100, /* the longest, for as long as a pod may still be about to start */
    STARTING_MS = 60000,
    OVERDUE_PAUSE_MS = 1000,
    CONFIRMATION_PAUSE_MS = 50, /* the shortest */
    RETRY_MS = 500,
};

struct source {
    enum broker_item socket;
    struct grpc_channel *channel;
};

struct kubelet {
    struct worker *worker;
    struct grants grants;
    struct source kubelet, dra_driver;
    int64_t pods_changed_ms, call_at_ms;
    int64_t budget_ms; /* the rate limit: when the calls made so far would have been paid for */
    bool failing;
};

static void free_listing(Kubelet__Listing **listing)
{
    kubelet__listing__free_unpacked(*listing, NULL);
}

static int call(struct kubelet *self, struct source *source, struct buffer *reply,
                struct error *err)
{
    if (!source->channel) {
        int fd = broker_ask(self->worker->broker_fd, source->socket, 0, "");
        if (fd < 0)
            return error_system(err, -fd, "connect to the PodResources socket");
        source->channel = grpc_open(fd);
    }

    int result = grpc_call(source->channel, LIST_METHOD, NULL, CALL_TIMEOUT_MS, reply, err);
    if (result < 0 && result != -EBUSY) {
        grpc_close(source->channel);
        source->channel = NULL;
    }
    return result;
}

static Kubelet__Listing *list(struct kubelet *self, struct source *source, struct error *err)
{
    AUTO_BUFFER struct buffer reply = { 0 };
    bool reused = source->channel != NULL;

    /* The server may have closed an idle connection, or restarted, since the last call. */
    int result = call(self, source, &reply, err);
    if (reused && result == -ECONNRESET)
        result = call(self, source, &reply, err);
    if (result < 0)
        return NULL;

    Kubelet__Listing *listing =
        kubelet__listing__unpack(NULL, reply.length, (const uint8_t *)buffer_text(&reply));
    if (!listing)
        error_set(err, EBADMSG, "its answer is not a list of pods");
    return listing;
}

static void poll_kubelet(struct kubelet *self)
{
    const struct rows *pods = &self->worker->view;
    struct error err;
    AUTO_LISTING Kubelet__Listing *listing = list(self, &self->kubelet, &err);

    /* Without a pod that asks for a profile, a machine need not have a kubelet at all. */
    if (!listing && !self->failing && pods->of[KIND_POD].count > 0) {
        log_warning("the kubelet does not answer: %s", err.text);
        self->failing = true;
    }
    if (!listing)
        return;
    if (self->failing)
        log_info("the kubelet answers again");
    self->failing = false;

    grants_absorb(&self->grants, pods, listing, false);
    if (grants_missing(&self->grants, pods)) {
        AUTO_LISTING Kubelet__Listing *claimed = list(self, &self->dra_driver, &err);
        if (claimed)
            grants_absorb(&self->grants, pods, claimed, true);
    }
    grants_conclude(&self->grants, pods, listing, monotonic_ms());
}

static int64_t pause_ms(const struct kubelet *self)
{
    int64_t waited_ms = monotonic_ms() - self->pods_changed_ms;
    enum awaiting awaiting = grants_awaited(&self->grants, &self->worker->view);

    if (awaiting == AWAITING_GRANT && waited_ms >= STARTING_MS)
        return OVERDUE_PAUSE_MS;
    if (awaiting == AWAITING_GRANT)
        return CLAMP(waited_ms / 2, SHORTEST_PAUSE_MS, GRANT_PAUSE_MS);
    if (awaiting == AWAITING_CONFIRMATION)
        return CLAMP(waited_ms / 2, CONFIRMATION_PAUSE_MS, RESYNC_MS);
    return self->failing ? OVERDUE_PAUSE_MS : RESYNC_MS;
}

static int64_t next_call_ms(const struct kubelet *self)
{
    bool believed = ROW_FIRST(&self->grants.rows, kubelet) != NULL;

    if (self->worker->options->manifests ||
        (believed && self->worker->view.of[KIND_POD].count == 0))
        return NEVER_MS;
    return GREATER(self->call_at_ms, self->budget_ms - (int64_t)(CALL_BURST - 1) * CALL_SPACING_MS);
}

/* Returns when there will next be something to do. */
static int64_t step(struct kubelet *self)
{
    struct worker *worker = self->worker;
    int64_t began_us = monotonic_us();
    bool changed = worker_refresh(worker) & OBJECTS(POD);

    if (!worker_has(worker, OBJECTS(POD))) {
        worker_finish(worker);
        return NEVER_MS;
    }
    if (changed) {
        grants_prune(&self->grants, &worker->view);
        self->pods_changed_ms = self->call_at_ms = monotonic_ms();
    }
    bool due = monotonic_ms() >= next_call_ms(self);
    if (due) {
        self->budget_ms = GREATER(self->budget_ms, monotonic_ms()) + CALL_SPACING_MS;
        poll_kubelet(self);
        self->call_at_ms = monotonic_ms() + pause_ms(self);
    }
    if (changed || due)
        worker_account(worker, began_us);

    if (!worker_publish(worker, 0, &self->grants.rows))
        return monotonic_ms() + RETRY_MS;
    worker_finish(worker);
    return next_call_ms(self);
}

int kubelet_main(struct worker *worker, struct error *err)
{
    struct kubelet self = {
        .worker = worker,
        .kubelet.socket = BROKER_KUBELET,
        .dra_driver.socket = BROKER_DRA_DRIVER,
    };

    (void)err;
    worker_recall(worker, 0, &self.grants.rows);
    for (;;)
        worker_wait(worker, NULL, 0, step(&self));
}
