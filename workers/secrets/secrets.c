/*
 * The operator's `secrets` worker: the webhook's certificate and the metrics token. A chart that
 * made them would render differently each time.
 *
 * The API server trusts the certificate itself, so a renewal takes four steps and interrupts no
 * review: the next pair joins the Secret, the CA bundle takes both, the next is served, and then
 * the bundle drops the former.
 */
#include <gnutls/crypto.h>

#include "pair.h"
#include "wattle/json/base64.h"
#include "wattle/worker/request.h"
#include "wattle/worker/worker.h"

enum {
    TOKEN_BYTES = 33,
    SPREAD_MS = 10000, /* for a change to reach every API server, or every operator */
    RECHECK_MS = 3600000,
};

struct secrets {
    struct worker *worker;
    const char *host; /* as which the API server calls the webhook */
    struct rows requests;

    /* These are made once, so that a request stays the same until the watch shows its effect. */
    json_t *new_pair, *token;
    int64_t next_trusted_ms; /* since when the CA bundle has had the next certificate; or 0 */

    /* The Secret's certificate, and the one before it while a webhook may still serve that. */
    json_t *current, *former;
    int64_t replaced_ms;
};

static void request_token(struct secrets *self)
{
    const struct options *options = self->worker->options;
    unsigned char bytes[TOKEN_BYTES];

    if (self->worker->view.of[KIND_METRICS_SECRET].count > 0)
        json_decrefp(&self->token); /* whoever deletes the Secret wants another token */
    else if (!self->token && gnutls_rnd(GNUTLS_RND_KEY, bytes, sizeof bytes) == 0)
        self->token = json_base64(bytes, sizeof bytes);
    if (!self->token)
        return;

    json_t *secret =
        request_new_object(KIND_METRICS_SECRET, options->namespace, options->metrics_secret);
    json_object_set_new(secret, "stringData", json_pack("{sO}", "token", self->token));
    request_create(&self->requests, KIND_METRICS_SECRET, secret);
}

static json_t *stored(const struct object *secret, const char *key)
{
    return secret ? json_object_get(json_at(secret->json, "data"), key) : NULL;
}

static struct validity validity_of(const struct secrets *self, const json_t *certificate,
                                   const json_t *key)
{
    return json_is_string(certificate) && json_is_string(key)
               ? pair_validity(json_string_value(certificate), json_string_value(key), self->host)
               : (struct validity){ 0 };
}

/* The time from which a certificate is replaced: when a third of its life is left. */
static int64_t renewal_s(struct validity validity)
{
    return validity.until_s - (validity.until_s - validity.from_s) / 3;
}

static void patch(struct secrets *self, const struct object *object, const char *key, json_t *value)
{
    request_patch(&self->requests, object,
                  json_pack("{s{sO*},so}", "metadata", "resourceVersion",
                            json_at(object->json, "metadata.resourceVersion"), key, value));
}

/* The Secret belongs to the webhook's configuration, so that an uninstall removes it. */
static void create_secret(struct secrets *self, const struct object *configuration, json_t *data)
{
    const struct options *options = self->worker->options;
    const struct kind_info *owner = &kinds[configuration->kind];
    json_t *secret =
        request_new_object(KIND_WEBHOOK_SECRET, options->namespace, options->webhook_secret);

    json_object_set_new(json_at(secret, "metadata"), "ownerReferences",
                        json_pack("[{ss,ss,ss,ss}]", "apiVersion", owner->api_version, "kind",
                                  owner->name, "name", configuration->name, "uid",
                                  configuration->uid));
    json_object_update_new(secret, json_pack("{ss,so}", "type", "kubernetes.io/tls", "data", data));
    request_create(&self->requests, KIND_WEBHOOK_SECRET, secret);
}

/* Stores a new pair as `tls.crt` and `tls.key`, or under another prefix. */
static int store_new_pair(struct secrets *self, const struct object *configuration,
                          const struct object *secret, const char *prefix, struct error *err)
{
    AUTO_FREE char *certificate_key = text_format("%s.crt", prefix);
    AUTO_FREE char *key_key = text_format("%s.key", prefix);

    if (!self->new_pair && pair_generate(self->host, wall_clock_s(), &self->new_pair, err) < 0)
        return -err->code;
    json_t *data = json_pack("{sO,sO}", certificate_key, json_at(self->new_pair, "certificate"),
                             key_key, json_at(self->new_pair, "key"));
    if (secret)
        patch(self, secret, "data", data);
    else
        create_secret(self, configuration, data);
    return 0;
}

static void follow_certificate(struct secrets *self, json_t *current)
{
    if (!json_equal(current, self->current)) {
        json_decref(self->former);
        self->former = self->current;
        self->current = json_incref(current);
        self->replaced_ms = monotonic_ms();
    } else if (monotonic_ms() >= self->replaced_ms + SPREAD_MS) {
        json_decrefp(&self->former);
    }
}

/* Returns whether every hook already trusts just the certificates in use. `next` may be NULL. */
static bool request_bundle(struct secrets *self, const struct object *configuration,
                           const json_t *next)
{
    const json_t *trusted[] = { self->former, self->current, next };
    AUTO_BUFFER struct buffer pem = { 0 };
    AUTO_JSON json_t *hooks = json_deep_copy(json_at(configuration->json, "webhooks"));

    for (size_t i = 0; i < COUNT_OF(trusted); i++)
        if (trusted[i])
            base64_decode(json_string_value(trusted[i]), &pem);
    JSON_EACH (hooks, hook)
        json_object_set_new(json_at(hook, "clientConfig"), "caBundle",
                            json_base64(pem.data, pem.length));
    if (!hooks || json_equal(hooks, json_at(configuration->json, "webhooks")))
        return true;
    patch(self, configuration, "webhooks", json_incref(hooks));
    return false;
}

static int request_certificate(struct secrets *self, struct error *err)
{
    const struct rows *view = &self->worker->view;
    const struct object *configuration =
        rows_find_object(view, KIND_WEBHOOK_CONFIGURATION, WEBHOOK_CONFIGURATION);
    const struct object *secret =
        rows_find_object(view, KIND_WEBHOOK_SECRET, self->worker->options->webhook_secret);
    json_t *current = stored(secret, "tls.crt"), *next = stored(secret, "next.crt");
    struct validity validity = validity_of(self, current, stored(secret, "tls.key"));
    int64_t now_s = wall_clock_s();

    if (!configuration)
        return 0;
    if (now_s >= validity.until_s)
        return store_new_pair(self, configuration, secret, "tls", err);
    if (now_s >= renewal_s(validity_of(self, next, stored(secret, "next.key"))))
        next = NULL;

    follow_certificate(self, current);
    if (!request_bundle(self, configuration, next) || !next)
        self->next_trusted_ms = 0;
    else if (!self->next_trusted_ms)
        self->next_trusted_ms = monotonic_ms();
    if (!next && now_s >= renewal_s(validity))
        return store_new_pair(self, configuration, secret, "next", err);

    json_decref(self->new_pair);
    self->new_pair = NULL;
    if (self->next_trusted_ms && monotonic_ms() >= self->next_trusted_ms + SPREAD_MS)
        patch(self, secret, "data",
              json_pack("{sO,sO,sn,sn}", "tls.crt", next, "tls.key", stored(secret, "next.key"),
                        "next.crt", "next.key"));
    return 0;
}

int secrets_main(struct worker *worker, struct error *err)
{
    const struct options *options = worker->options;
    AUTO_FREE char *host = text_format(
        "%s.%s.svc", options->webhook_service ? options->webhook_service : "", options->namespace);
    struct secrets self = { .worker = worker, .host = host };

    for (;;) {
        int64_t began_us = monotonic_us();

        worker_refresh(worker);
        rows_clear(&self.requests, ALL_ROWS);
        if (options->metrics_secret && worker_has(worker, OBJECTS(METRICS_SECRET)))
            request_token(&self);
        if (options->webhook_service &&
            worker_has(worker, OBJECTS(WEBHOOK_SECRET) | OBJECTS(WEBHOOK_CONFIGURATION)) &&
            request_certificate(&self, err) < 0)
            return -err->code;
        bool is_under_way =
            !worker_publish(worker, 0, &self.requests) || self.next_trusted_ms || self.former;
        worker_account(worker, began_us);
        worker_finish(worker);
        worker_wait(worker, NULL, 0, monotonic_ms() + (is_under_way ? SPREAD_MS : RECHECK_MS));
    }
}
