/*
 * Reads a server's list or watch event as it arrives, one object at a time and in bounded memory.
 *
 * An API server stores objects that cannot be parsed whole: they are too large, or hold a huge
 * integer, a NUL in a key, or thousands of levels. Only the fields in use are read of such an
 * object. If those cannot be parsed either, its `spec` becomes a string that gives the reason.
 * Its kind, name, namespace, uid, versions and phase are always kept, so it can still be reported
 * and deleted, and it never hides the other objects of its kind.
 */
#pragma once

#include "wattle/base/error.h"
#include "wattle/json/json.h"

struct json_read_limit {
    size_t whole_bytes;       /* a larger object is not parsed whole */
    const char *const *paths; /* the fields in use, as for json_project(); NULL for all */
};

typedef void json_item_fn(json_t *item, void *context);

struct json_reader;

/* Each of a list's "items", or an event's "object", will be lent to `each`. */
struct json_reader *json_reader_new(struct json_read_limit limit, json_item_fn *each,
                                    void *context);
void json_reader_free(struct json_reader *reader);

/* Fails if an object is not JSON, or with -EFBIG if the text around the objects passes 8 MiB. */
int json_reader_add(struct json_reader *reader, const char *text, size_t bytes, struct error *err);

/*
 * Returns the list or the event, with null in the place of each object, or NULL if it is broken.
 * The reader is then ready for the next list or event.
 */
json_t *json_reader_finish(struct json_reader *reader);

/* Reads a reply that has arrived whole: one object, or a list with its items. NULL if broken. */
json_t *json_from_server(const char *text, size_t bytes);

/*
 * Parses only `paths` of a value, or all of it if `paths` is NULL. Returns NULL with EBADMSG if
 * the text is not JSON, and with EFBIG if it is past a limit, Wattle's or jansson's.
 */
json_t *json_parse_fields(const char *text, size_t bytes, const char *const *paths,
                          struct error *err);

/* The size of the first value in a text, counted without parsing or checking it. */
struct json_extent {
    size_t values, collections, depth;
};

struct json_extent json_measure(const char *text, size_t bytes);
