/* kubectl, which knows the rules of kubeconfig files and runs their credential plugins. */
#pragma once

#include "wattle/base/error.h"
#include "wattle/model/options.h"

/*
 * Starts a `kubectl proxy` that ends with this process, and that no other process can reach.
 * Returns an O_PATH descriptor of its socket, or -ENOENT if kubectl is not installed.
 */
int kubectl_start_proxy(const struct options *options, struct error *err);

/* The namespace of the context in use, newly allocated; NULL if it has none. */
char *kubectl_namespace(const struct options *options);
