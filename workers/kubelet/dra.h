/* Asks a DRA driver which CPUs it has handed out, without ever waiting for its answer. */
#pragma once

#include "pod_resources.pb-c.h"
#include "wattle/client/grpc.h"

struct dra_call {
    struct grpc_channel *channel; /* NULL while no call is under way */
    struct grpc_stream *stream;
    int64_t give_up_ms;
};

/* Does nothing if a call is under way already, or if the node has no such driver. */
void dra_start(struct dra_call *call, int broker_fd, int64_t timeout_ms);

/* What to wait for; its descriptor is negative while no call is under way. */
struct pollfd dra_pollfd(const struct dra_call *call);

/* Returns true when a call ends. `*listing` is then the answer, or NULL if there was none. */
bool dra_finish(struct dra_call *call, Kubelet__Listing **listing);
