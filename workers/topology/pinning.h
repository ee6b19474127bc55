/* Which container runs on which CPUs. */
#pragma once

#include "layout.h"
#include "wattle/table/rows.h"

struct pinning {
    const struct layout *layout;
    const struct settings_row *settings;
    const struct kubelet_config_row *kubelet;
    const json_t *node_labels;
    uint32_t pool_cpus;  /* the most that the reclaim pool may have */
    bool cannot_store;   /* place no new pod, because a restart would forget the placement */
    bool pools_only;     /* give no container CPUs of its own */
    bool beside_kubelet; /* the kubelet does that; implies `pools_only` */
    const json_t *earlier_pods, *earlier_pools; /* the members of an earlier result, or NULL */
};

/*
 * Places the node's pods and pools, and adds the pinning row, the pins and grants, the pools' rows
 * and claims, and any problems to `out`. A pod keeps its earlier placement for as long as that is
 * valid. Returns a new object with the placements to store:
 *
 *   "pods": {LOCAL POD UID: {"policy": NAME, "zones": {ID: CPU COUNT},
 *                            "containers": {NAME: CPU LIST}}}
 *   "pools": {WORKLOAD: {"cpus": COUNT, "cores": [FIRST CPU, ...]}}, left out if there is none
 *
 * The numa policy has only "zones", and the other policies have only "containers".
 */
json_t *pinning_decide(const struct pinning *pinning, const struct rows *in, struct rows *out);

/* reservedSystemCPUs, or else as many CPUs as the kubelet reserves, from the first zones. */
struct cpus pinning_reserved(const struct layout *layout, const struct kubelet_config_row *kubelet);
