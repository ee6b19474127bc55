/* How a sandboxed worker gets the few root-only files and sockets that it is entitled to. */
#pragma once

#include <limits.h>

#include "wattle/base/error.h"

#define CHECKPOINT_FILE "config_manager_checkpoint"
#define DAMAGED_SUFFIX ".damaged"
#define KUBELET_DROP_IN_SUFFIX ".conf"
#define AGENT_TEMPLATE_FILE "/power-manifests/power-node-agent-ds.yaml"
#define WEBHOOK_CHAIN_FILE "tls.crt"
#define WEBHOOK_KEY_FILE "tls.key"

/* A DPDK pod's socket is at DIRECTORY/UID/SOCKET, as with Cluster Power Manager. */
#define TELEMETRY_DIRECTORY "var/lib/power-node-agent/pods"
#define TELEMETRY_SOCKET "dpdk/rte/dpdk_telemetry.v2"

enum broker_item {
    /*
     * A kubeconfig names further files, and the supervisor parses nothing. So a fresh `api`
     * worker may open a few credentials by path, and then seals the list before it first
     * touches the network. From there on it can only open the same files again.
     */
    BROKER_CREDENTIAL,
    BROKER_SEAL,
    BROKER_MANIFEST_DIRECTORY,
    BROKER_MANIFEST_WATCH, /* an inotify descriptor */
    BROKER_MANIFEST,       /* by name, within the directory */
    BROKER_KUBELET,        /* connected sockets */
    BROKER_DRA_DRIVER,
    BROKER_RUNTIME,
    BROKER_NRI,
    BROKER_KUBELET_CONFIG, /* by its number among the flags; with a name, a drop-in there */
    BROKER_KUBELET_FLAGS,
    BROKER_ADVISOR, /* this and the next four give -EXDEV for a path that leads out */
    BROKER_ADVISOR_LISTENER,
    BROKER_PLUGIN,      /* connected; by its path within the registration directory */
    BROKER_PLUGIN_FILE, /* a directory there to list, or else O_PATH; "" is the top */
    BROKER_PLUGIN_WATCH,
    BROKER_TELEMETRY, /* a pod's, by its uid */
    BROKER_LISTENER,
    BROKER_HOST_ROOT, /* O_PATH */
    BROKER_NUDGE,     /* only wakes the supervisor; open to all */
    BROKER_WAKE,      /* see broker_wake(); open to all, and never answered */
    BROKER_AGENT_TEMPLATE,
    BROKER_WEBHOOK_CHAIN,
    BROKER_WEBHOOK_KEY,
    BROKER_METRICS_TOKEN,
    BROKER_BOOT_ID,
    BROKER_POD_CGROUP_WATCH, /* an inotify descriptor */

    /*
     * A state file, by number: that of one of this worker's replicas, or STORE_CHECKPOINT if it has
     * `may.checkpoint`. A replica may open the others' files, but change only its own.
     */
    BROKER_STATE_OPEN,
    BROKER_STATE_TEMP,
    BROKER_STATE_COMMIT,     /* the temporary file replaces the file */
    BROKER_STATE_QUARANTINE, /* the file is renamed with DAMAGED_SUFFIX */
    BROKER_ITEMS,
};

_Static_assert(BROKER_ITEMS <= 64, "each item needs a MAY_ASK() bit");

enum { STORE_CHECKPOINT = INT32_MAX };

#define MAY_ASK(item) (UINT64_C(1) << BROKER_##item)
#define MAY_MEET_ADVISORS                                                                    \
    (MAY_ASK(ADVISOR) | MAY_ASK(ADVISOR_LISTENER) | MAY_ASK(PLUGIN) | MAY_ASK(PLUGIN_FILE) | \
     MAY_ASK(PLUGIN_WATCH))
#define MAY_SERVE_METRICS (MAY_ASK(LISTENER) | MAY_ASK(METRICS_TOKEN))
#define MAY_PERSIST \
    (MAY_ASK(STATE_OPEN) | MAY_ASK(STATE_TEMP) | MAY_ASK(STATE_COMMIT) | MAY_ASK(STATE_QUARANTINE))

struct broker_request {
    uint32_t item, number;
    char name[PATH_MAX];
};

/* Returns a descriptor (0 for items that have none) or a negative errno. */
int broker_ask(int channel_fd, enum broker_item item, uint32_t number, const char *name);

/* Has the supervisor wake a member. It never waits, since a lost request is like a lost event. */
void broker_wake(int channel_fd, unsigned member);

/* The supervisor's side: sends 0 or a negative errno, with `fd` unless that is -1. */
void broker_reply(int channel_fd, int result, int fd);
