/* A self-signed certificate for the webhook, and its key. */
#pragma once

#include "wattle/base/error.h"
#include "wattle/json/json.h"

/* Gives a new {certificate, key}, each as base64 of PEM. */
int pair_generate(const char *host, int64_t now_s, json_t **out, struct error *err);

struct validity {
    int64_t from_s, until_s;
};

/* All zeros unless the two are such base64, belong together, and are for `host`. */
struct validity pair_validity(const char *certificate, const char *key, const char *host);
