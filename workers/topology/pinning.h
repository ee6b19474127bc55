/* Which container runs on which CPUs. */
#pragma once

#include "layout.h"
#include "wattle/table/rows.h"

struct pinning {
    const struct layout *layout;
    const struct settings_row *settings;
    const struct kubelet_config_row *kubelet;
    const json_t *node_labels;
    uint32_t pool_cpus; /* the most that the reclaim pool may have */
    bool cannot_store;  /* place no new pod, because a restart would forget the placement */
};

/*
 * Places the node's pods, and adds the pinning row, the pins, the reclaim pool's claim and any
 * problems to `out`. A pod keeps its placement in `earlier` for as long as that is valid.
 * Returns the placements, which are the next call's `earlier`:
 *
 *   {LOCAL POD UID: {"policy": NAME, "zones": {ID: CPU COUNT}, "containers": {NAME: CPU LIST}}}
 *
 * The numa policy has only "zones", and the other policies have only "containers".
 */
json_t *pinning_decide(const struct pinning *pinning, const struct rows *pods,
                       const json_t *earlier, struct rows *out);

/* reservedSystemCPUs, or else as many CPUs as the kubelet reserves, from the first zones. */
struct cpus pinning_reserved(const struct layout *layout, const struct kubelet_config_row *kubelet);
