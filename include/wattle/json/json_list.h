/*
 * Reads a server's list or watch event as it arrives, one object at a time and in bounded memory.
 *
 * Only the fields in use are parsed of an object. An API server stores objects in which even those
 * cannot be: they are too large, or hold a huge integer, a NUL in a key, or thousands of levels.
 * The `spec` of such an object becomes a string that gives the reason. Its kind, name, namespace,
 * uid, versions and phase are always kept, so it can still be reported and deleted, and it never
 * hides the other objects of its kind. So is the `message` of a server's error.
 */
#pragma once

#include "wattle/base/error.h"
#include "wattle/json/json.h"

#define JSON_UNPARSED "unparsed"

struct json_read_limit {
    size_t whole_bytes;       /* the text of a larger object is never held whole */
    const char *const *paths; /* the fields in use, as for json_project(); NULL for all */

    /* If set, an object within all limits has the text of these fields as JSON_UNPARSED. */
    const char *const *unparsed_paths;
};

typedef void json_item_fn(json_t *item, void *context);

struct json_reader;

/* Each of a list's "items", or an event's "object", will be lent to `each`. */
struct json_reader *json_reader_new(struct json_read_limit limit, json_item_fn *each,
                                    void *context);
void json_reader_free(struct json_reader *reader);

/* Fails if the fields in use are not JSON, or with -EFBIG if the text around the objects passes 8
 * MiB. */
int json_reader_add(struct json_reader *reader, const char *text, size_t bytes, struct error *err);

/*
 * Returns the list or the event, with null in the place of each object, or NULL if it is broken.
 * The reader is then ready for the next list or event.
 */
json_t *json_reader_finish(struct json_reader *reader);

/* Reads a reply that has arrived whole: one object, or a list with its items. NULL if broken. */
json_t *json_from_server(const char *text, size_t bytes);
