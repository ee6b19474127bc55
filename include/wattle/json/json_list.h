/*
 * Reads a server's list or watch event as it arrives, one object at a time. Neither the number of
 * objects nor the size of one bounds what can be read, and the memory that it takes is bounded.
 */
#pragma once

#include "wattle/base/error.h"
#include "wattle/json/json.h"

#define TOO_LARGE "larger than the limit of 8 MiB"

/*
 * An object of up to `whole_bytes` is read whole. Of a larger one only `paths` are read, as by
 * json_project(). If even those are past 8 MiB, its spec becomes TOO_LARGE. Its name, namespace,
 * uid, versions and phase are kept in every case.
 */
struct json_diet {
    size_t whole_bytes;
    const char *const *paths;
};

struct json_reader;

/* Each of a list's "items", or an event's "object", will be lent to `each`. */
struct json_reader *json_reader_new(struct json_diet diet, json_item_fn *each, void *context);
void json_reader_free(struct json_reader *reader);

/* Fails if an object is not JSON, or with -EFBIG if the text around the objects passes 8 MiB. */
int json_reader_add(struct json_reader *reader, const char *text, size_t bytes, struct error *err);

/*
 * Returns the list or the event, with null in the place of each object, or NULL if it is broken.
 * The reader can then take the next.
 */
json_t *json_reader_finish(struct json_reader *reader);
