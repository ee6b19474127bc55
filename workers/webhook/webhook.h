/*
 * The operator's `webhook` worker. Its main thread follows the table, and each connection has a
 * thread of its own, so that neither a slow client nor a busy cluster holds up a review.
 */
#pragma once

#include <gnutls/abstract.h>

#include "wattle/admission/admission.h"
#include "wattle/base/http_status.h"
#include "wattle/worker/worker.h"

/* webhook.c: the latest cluster view, which does not change until it is released. */
const struct cluster_view *cluster_view_acquire(void);
void cluster_view_release(const struct cluster_view *cluster_view);

/* review.c */

/* NULL if nothing is served at this path. */
const struct hook *hook_at(const char *path);

/* Whether the flags enable the hook. */
bool hook_is_on(const struct hook *hook, const struct options *options);

/* NULL if the text is not JSON. A spec that cannot be parsed becomes a string that says why. */
json_t *review_parse(const char *text, size_t bytes);

/* The AdmissionReview to send back, or NULL if `review` is not an AdmissionReview. */
json_t *review_answer(const struct hook *hook, const struct cluster_view *cluster_view,
                      json_t *review, struct error *err);

/* server.c */
int server_start(struct worker *worker, struct error *err);

/* certificate.c */
void certificate_open(const struct worker *worker);
void certificate_take(const struct object *secret);
gnutls_certificate_retrieve_function3 certificate_retrieve;
