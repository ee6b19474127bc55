/* The fields `port`, `path` and `metric`, which say where pods export a metric. */
#pragma once

#include "wattle/json/decode.h"
#include "wattle/table/rows/feedback.h"

#define DEFAULT_ENDPOINT ((struct endpoint){ .path = "metrics" })

/* Each fills its own member of a struct endpoint. */
decode_fn decode_endpoint_port, decode_endpoint_path, decode_endpoint_metric;

/* For a table of fields, whose struct has its endpoint at `offset`. */
/* clang-format off */
#define ENDPOINT_FIELDS(offset)                         \
    { "port", decode_endpoint_port, offset, REQUIRED }, \
    { "path", decode_endpoint_path, offset, OPTIONAL }, \
    { "metric", decode_endpoint_metric, offset, REQUIRED }
/* clang-format on */
