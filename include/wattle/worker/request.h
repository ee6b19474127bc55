/*
 * Writes to the API server, as rows. A reconciler lists the writes that would close the gap
 * between the objects it sees and those it wants. `api` sends each until it drops off the list.
 */
#pragma once

#include "wattle/table/rows.h"

/* A request is {method, kind, namespace, name, status: bool, body}. All of these steal JSON. */

/* KINDS if it names none. */
enum kind request_kind(const json_t *request);

/* A new object's type and identity; the caller adds the rest. `namespace` may be NULL. */
json_t *request_new_object(enum kind kind, const char *namespace, const char *name);

/* The PowerProfile that a base profile's name in the PowerConfig stands for. */
json_t *request_base_profile(const char *namespace, const char *name);

void request_create(struct rows *out, enum kind kind, json_t *object);
void request_replace(struct rows *out, const struct object *current, json_t *object);

/* Only if the object is still as it was seen. */
void request_delete(struct rows *out, const struct object *current);

/* A merge patch of the object or of its status subresource. */
void request_patch(struct rows *out, const struct object *current, json_t *patch);
void request_patch_status(struct rows *out, const struct object *current, json_t *patch);

/* The same, only if the object is still as it was seen. */
void request_patch_status_if_unchanged(struct rows *out, const struct object *current,
                                       json_t *patch);

/* Sets an annotation, or with NULL removes it, if the object is still as it was seen. */
void request_annotation(struct rows *out, const struct object *current, const char *key,
                        const char *value);

/* Makes the status equal to `status`, if it is not yet. */
void request_status(struct rows *out, const struct object *current, json_t *status);

/*
 * A JSON Patch of the object or of its status subresource, for changes within long lists. It names
 * items by their places, so it too applies only if the object is still as it was seen.
 */
void request_changes_if_unchanged(struct rows *out, const struct object *current, bool of_status,
                                  json_t *changes);

/* `type` is Normal or Warning. The name is a hash of the content, so it is recorded only once. */
void request_event(struct rows *out, const struct origin *about, const char *type,
                   const char *reason, const char *message, const char *host);

struct condition {
    const char *status, *reason, *message;
};

/* Sets observedGeneration and the Ready condition, keeping its time unless it flips. */
void status_set_ready(json_t *status, const struct object *current, struct condition ready,
                      int64_t now_s);

/* Requests only those two, if they differ and the object is still as it was seen. */
void request_ready(struct rows *out, const struct object *current, struct condition ready,
                   int64_t now_s);

/* In `status.errors`, this marks an entry that leaves the object Ready. */
#define WARNING_PREFIX "warning: "

/* Appends a problem to such a list, unless it is there already. */
void status_add_problem(json_t *errors, const struct problem_row *problem);

/* The first entry that is no warning, or NULL. */
const char *status_first_error(const json_t *errors);

enum { NAMED_NODES = 3 }; /* in one message */

/* A new string: the message, followed by the first names in `nodes` and their number. */
json_t *message_with_nodes(const char *message, const json_t *nodes);

/* Appends such a string for each of {message: nodes}, while `errors` has fewer than `most`. */
void status_add_grouped(json_t *errors, json_t *nodes_by_message, size_t most);
