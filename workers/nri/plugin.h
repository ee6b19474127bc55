/*
 * Wattle's side of the NRI protocol: it registers, keeps a list of the runtime's containers, and
 * hands over the calls that need a decision.
 *
 * It never makes the call UpdateContainers, which deadlocks containerd if it races with a
 * container's event. Changes that no call prompts are left to the `runtime` worker.
 */
#pragma once

#include "ttrpc.h"
#include "wattle/base/cpus.h"
#include "wattle/json/json.h"

enum {
    MAX_CALLS = 16, /* a runtime makes one at a time */
    CONTAINER_ID_BYTES = 128,
};

/* A CreateContainer or UpdateContainer that awaits plugin_answer(). */
struct container_call {
    int64_t received_ms;
    struct cpus cpus; /* as the kubelet or an earlier plugin has set them; empty for any */
    uint32_t stream;
    bool is_creation;
    char id[CONTAINER_ID_BYTES], pod_uid[UID_BYTES], name[LABEL_BYTES];
};

struct plugin {
    struct ttrpc ttrpc;
    bool is_synchronized; /* on this connection */
    int64_t timeout_ms;   /* after which the runtime gives a call up, and drops the plugin */

    /*
     * The unfinished containers that have a cpuset, as {ID: {"pod": LOCAL UID, "name", "cpus"}}. It
     * is NULL until the runtime has first listed them, and is kept while the runtime is away.
     */
    json_t *containers;
    uint64_t changes; /* to that list */

    struct container_call calls[MAX_CALLS];
    size_t call_count;

    /* Private: the parts of a listing so far */
    json_t *listed_containers, *listed_pod_uids;
};

/* Takes over a connected socket, and registers. */
int plugin_connect(struct plugin *plugin, int fd, struct error *err);

/* Also drops the calls, which the runtime then carries out unchanged. */
void plugin_disconnect(struct plugin *plugin);

/* Deals with what has arrived. After an error, here or below, disconnect. */
int plugin_receive(struct plugin *plugin, struct error *err);

/* Answers a call and takes it off the list. `cpus` replaces the container's, unless it is empty. */
int plugin_answer(struct plugin *plugin, size_t index, const struct cpus *cpus, struct error *err);
