/*
 * Leader election on a Lease, by client-go's rules, so that KPM's operator and ours exclude
 * each other too. Every replica watches and reconciles; only the leader sends.
 */
#include "api.h"
#include "wattle/base/log.h"
#include "wattle/worker/request.h"

enum {
    DURATION_S = 15,
    LEAD_FOR_MS = 10000, /* from the start of a renewal; well within DURATION_S */
    PERIOD_MS = 2000,
    TIMEOUT_S = 4,
};

static bool is_ours(const struct lease *lease)
{
    return text_equal(json_text(lease->object, "spec.holderIdentity"), lease->options->identity);
}

/* Clocks differ, so expiry is measured on our own clock, from when the record last changed. */
static bool is_free(const struct lease *lease)
{
    int64_t duration_s = json_integer_value(json_at(lease->object, "spec.leaseDurationSeconds"));
    return !*json_text(lease->object, "spec.holderIdentity") ||
           (monotonic_ms() - lease->changed_ms) / 1000 >= duration_s;
}

static void finished(struct exchange *exchange)
{
    struct lease *lease = (struct lease *)exchange;
    json_t *object =
        exchange->failure.code ? NULL : json_loads(buffer_text(&exchange->body), 0, NULL);
    bool expected = exchange->status == HTTP_CONFLICT ||
                    (exchange->status == HTTP_NOT_FOUND && !lease->writing);

    if (!object && !expected && !lease->failing)
        log_warning("leader election: %s", exchange->failure.text);
    lease->failing = !object && !expected;
    lease->known = object || (expected && !lease->writing);
    lease->next_ms = monotonic_ms() + MAX(jitter_ms(PERIOD_MS), exchange->retry_after_ms);
    if (!lease->known)
        return;

    if (!json_equal(json_at(object, "spec"), json_at(lease->object, "spec")))
        lease->changed_ms = monotonic_ms();
    json_decref(lease->object);
    lease->object = object;

    if (lease->writing && is_ours(lease)) {
        if (!lease_leads(lease))
            log_info("this operator is now the leader");
        lease->leads_until_ms = lease->began_ms + LEAD_FOR_MS;
    } else if (!is_ours(lease)) {
        lease->leads_until_ms = 0;
    }
    if (!lease->writing && (is_ours(lease) || is_free(lease)))
        lease->next_ms = 0;
}

/* The resourceVersion in the metadata makes the write fail if another replica was quicker. */
static json_t *claimed(const struct lease *lease, const char *holder)
{
    AUTO_FREE char *now = text_format("%.19s.%06dZ", text_timestamp(wall_clock_s()).text, 0);
    json_t *object =
        lease->object ? json_deep_copy(lease->object)
                      : request_new_object(KIND_LEASE, lease->options->namespace, OPERATOR_LEASE);
    json_t *spec = json_ensure(object, "spec", json_object);

    if (!is_ours(lease)) {
        json_int_t transitions = json_integer_value(json_at(spec, "leaseTransitions"));
        json_object_update_new(spec, json_pack("{ss,sI}", "acquireTime", now, "leaseTransitions",
                                               transitions + (lease->object != NULL)));
    }
    json_object_update_new(spec, json_pack("{ss,ss,si}", "holderIdentity", holder, "renewTime", now,
                                           "leaseDurationSeconds", DURATION_S));
    return object;
}

static void start(struct lease *lease, struct http *http, const char *holder)
{
    AUTO_BUFFER struct buffer path = { 0 };
    AUTO_JSON json_t *object = holder ? claimed(lease, holder) : NULL;
    AUTO_FREE char *body = object ? json_compact(object) : NULL;
    bool creating = holder && !lease->object;
    const char *method = creating ? "POST" : holder ? "PUT" : "GET";

    http_add_path(&path, KIND_LEASE, lease->options->namespace, creating ? "" : OPERATOR_LEASE);
    lease->writing = holder != NULL;
    lease->began_ms = monotonic_ms();
    http_start(http, &lease->exchange,
               &(struct http_request){ method, path.data, body, NULL, TIMEOUT_S });
}

void lease_open(struct lease *lease, const struct options *options)
{
    *lease = (struct lease){ .exchange.finished = finished, .options = options };
}

int64_t lease_run(struct lease *lease, struct http *http)
{
    if (!lease->options->leader_election || lease->resigned || lease->exchange.handle)
        return NEVER_MS;
    if (monotonic_ms() < lease->next_ms)
        return lease->next_ms;
    bool may_claim = lease->known && (is_ours(lease) || is_free(lease));
    start(lease, http, may_claim ? lease->options->identity : NULL);
    return NEVER_MS;
}

bool lease_leads(const struct lease *lease)
{
    return !lease->options->leader_election || monotonic_ms() < lease->leads_until_ms;
}

bool lease_resign(struct lease *lease, struct http *http)
{
    if (lease->options->leader_election && !lease->resigned && !lease->exchange.handle) {
        if (lease_leads(lease))
            start(lease, http, "");
        lease->resigned = true;
        lease->leads_until_ms = 0;
    }
    return !lease->exchange.handle;
}
