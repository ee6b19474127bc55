/*
 * What the checks leave out in a world that `hides_nodes`, where anyone may be asking. No message
 * has a node's name or labels, and no verdict depends on whether a node has a name that was sent.
 * In any other world, these hide nothing.
 */
#pragma once

#include "wattle/admission/admission.h"

/* Whether a selector, which may be NULL, tests the value of a label that holds nodes' names. */
bool secrecy_bars_selector(const struct cluster_view *cluster_view, json_t *selector);

/* Whether a stored object's name has a node's in it. Not for a name that the asker chose. */
bool secrecy_bars_name(const struct cluster_view *cluster_view, const char *name);
