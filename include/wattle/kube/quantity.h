/* Kubernetes quantities such as 1500m and 1.5Gi, exactly, and Go's durations such as 1h30m. */
#pragma once

#include "wattle/base/error.h"
#include "wattle/base/text.h"
#include "wattle/json/decode.h"

#define NANO_PER_UNIT INT64_C(1000000000)

struct quantity {
    __int128 nano;
    bool binary; /* prints as 16Gi and not as 17179869184 */
};

/*
 * As in Kubernetes, what is finer than 1n is rounded away from zero. Returns -EINVAL if the text
 * is no quantity, and -ERANGE, with `out` at that bound, if its size is past INT64_MAX.
 */
int quantity_parse(const char *text, struct quantity *out);

/* The same for a JSON string or number. */
int quantity_from_json(const json_t *json, struct quantity *out);

struct quantity quantity_of_units(int64_t units, bool binary);

/* Rounded away from zero, and held within what the type can take. */
int64_t quantity_units(struct quantity quantity);

/* A JSON quantity in thousandths, rounded up. -1 if it is absent, invalid or negative. */
int64_t quantity_millis(const json_t *json);

struct quantity_text {
    char text[48];
};

/* The form that an API server writes. */
struct quantity_text quantity_text(struct quantity quantity);
json_t *quantity_json(struct quantity quantity);

/* Reads "cpu=4,memory=5Gi" into a map of names to quantities, none of them negative. */
int quantity_list_parse(const char *text, json_t **map, struct error *err);

/* Accepts what Go's time.ParseDuration() does. */
bool duration_parse(const char *text, int64_t *ns);

/* Such a duration, of at least `least_us`, as an int64_t of microseconds. */
int decode_duration_us(json_t *value, int64_t least_us, int64_t *out, struct decoder *decoder);

/* "500us", "2.5ms", "30s" or "5m" */
struct short_text duration_text(int64_t us);
