/*
 * Any pod can send the webhook a review. So in a cluster view with `hides_nodes`, no message holds
 * a node's name or labels, and no answer depends on whether a node has a name that the requester
 * sent. In any other view, these functions return false.
 */
#pragma once

#include "wattle/admission/admission.h"

/* Whether a selector, which may be NULL, tests the value of a label that holds nodes' names. */
bool secrecy_bars_selector(const struct cluster_view *cluster_view, json_t *selector);

/* Whether a stored object's name contains a node's. Never pass a name that the requester chose. */
bool secrecy_bars_name(const struct cluster_view *cluster_view, const char *name);
