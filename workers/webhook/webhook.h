/*
 * The operator's `webhook` worker. Its main thread follows the table, and each connection has a
 * thread of its own, so that neither a slow client nor a busy cluster holds up a review.
 */
#pragma once

#include <gnutls/abstract.h>

#include "wattle/admission.h"
#include "wattle/worker.h"

/* webhook.c: the latest world, which stays as it is until it is given back. */
const struct world *world_borrow(void);
void world_give_back(const struct world *world);

/* review.c */

/* NULL if nothing is served at this path. */
const struct hook *hook_at(const char *path);

/* The AdmissionReview that answers one, or NULL if `review` is none. */
json_t *review_answer(const struct hook *hook, const struct world *world, json_t *review,
                      struct error *err);

/* server.c */
int server_start(struct worker *worker, struct error *err);

/* clients.c: how long each connection may stay, and how much memory their requests may take. */
enum {
    MAX_CLIENTS = 256,
    REQUEST_MS = 10000, /* for the handshake and the headers, and then again for the rest */
    IDLE_MS = 120000,   /* longer than an API server keeps a connection that it does not use */
};

/* With too many there already, this cuts off the one that has waited longest. */
struct client *client_arrive(int fd);
void client_leave(struct client *client);
void client_allow(struct client *client, int64_t within_ms);

/* Declares the size of the body that it holds. False if there is no room for that now. */
bool client_hold(struct client *client, size_t bytes);

/* Cuts off those that are overdue, and returns when to call again. */
int64_t clients_sweep(void);

/* certificate.c */
void certificate_open(const struct worker *worker);
gnutls_certificate_retrieve_function3 certificate_retrieve;
