/* Whether the node is managed, and with which node-wide settings. */
#pragma once

#include "wattle/kube/object.h"
#include "wattle/table/rows/reclaim.h"

/*
 * Whether the PowerNode asks the agent to restore the node's original settings. This is a row of
 * its own so that its readers are not woken by every change to the PowerNode.
 */
struct release_request_row {
    bool requested;
};

/* Present while `api` cannot watch the pods, when the kubelet may know of newer ones. */
struct pods_outage_row {
    bool ongoing;
};

struct config_row {
    bool selected;
};

enum cpu_policy {
    CPU_POLICY_NONE,
    CPU_POLICY_EXCLUSIVE,
    CPU_POLICY_NUMA,
    CPU_POLICY_IMMOVABLE,
    CPU_POLICIES,
};

enum nri_mode {
    NRI_OFF,
    NRI_OBSERVE,
    NRI_PLACE,
    NRI_MODES,
};

/* Absent while the node is not selected, which turns every setting off. */
struct settings_row {
    struct origin origin; /* the PowerConfig, or `this_node` */
    uint32_t publish;     /* FEATURE_K8S_TOPOLOGY and FEATURE_CRANE_TOPOLOGY */
    enum cpu_policy default_cpu_policy;
    enum nri_mode nri;
    bool pinning, reclaim;
    char reclaim_profile[NAME_BYTES];
    struct reserve reserved_for_report, min_for_report, reserved_for_allocate, min_for_allocate;
};

enum { SOURCE_BYTES = NAME_BYTES + 32 }; /* "nodeStrategies[edge]", "TimeOfDay night" */

/* A setting in force and where it came from, for people to read. */
struct source_row {
    char setting[LABEL_BYTES], value[NAME_BYTES], source[SOURCE_BYTES];
};

struct base_profile_row {
    char name[VALUE_BYTES];
};

struct custom_device_row {
    char name[NAME_BYTES + LABEL_BYTES];
};

struct lifecycle_row {
    bool stopping, restoring;
    char fault[NAME_BYTES]; /* why the daemon cannot act on its input, or empty */
};
