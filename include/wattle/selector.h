/* Kubernetes label selectors. */
#pragma once

#include "wattle/decode.h"

/* Checks a {matchLabels, matchExpressions} selector and borrows it into a json_t *. */
decode_fn decode_selector;

/* The selector must have passed decode_selector(). An empty one matches everything. */
bool selector_matches(json_t *selector, const json_t *labels);

/* Whether `labels` hold every pair in `wanted`. */
bool labels_match(json_t *wanted, const json_t *labels);
