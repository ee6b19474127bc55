/* A node in Katalyst's terms: its pools of CPUs, each container's pool, and advisors' advice. */
#pragma once

#include "wattle/model/pod.h"

#define RECLAIMED_MILLICPU "resource.katalyst.kubewharf.io/reclaimed_millicpu"
#define RECLAIMED_MEMORY "resource.katalyst.kubewharf.io/reclaimed_memory"

/* What qos_split() and qos_place() read. Only the machine's row has to be there. */
#define QOS_ROWS                                                                              \
    (ROWS(machine) | ROWS(kubelet_config) | ROWS(cpu_manager) | ROWS(grant) | ROWS(pinning) | \
     ROWS(pin) | ROWS(pod_pool) | ROWS(pool))

const char *qos_pool_name(enum qos_pool pool);

/* QOS_POOLS if there is none of that name. */
enum qos_pool qos_pool_named(const char *name);

/* The pool whose profile such a claim sets, or QOS_POOLS. */
enum qos_pool qos_pool_of_claim(enum claim_kind kind);

/* Each online CPU is in exactly one pool. Katalyst has no pod pools, so theirs are dedicated. */
struct qos_split {
    struct cpus of[QOS_POOLS];
};

struct qos_split qos_split(const struct rows *rows);

/* A container's pool. `*cpus` is the container's own cpuset if that is known, else NULL. */
enum qos_pool qos_place(const struct rows *rows, const struct object *pod,
                        const struct pod_container *container, const struct cpus **cpus);

/* The profile of that name that is in force on the node, or NULL. */
const struct effective_profile_row *effective_profile_find(const struct rows *rows,
                                                           const char *name);

/* Where advisors disagree, the first by name is followed. NULL if no advisor has an opinion. */
const struct advice_row *advice_on_profile(const struct rows *rows, enum qos_pool pool);
const char *advice_sizer(const struct rows *rows);

/* The CPUs that the kubelet keeps for the system, by its settings and by what it can allocate. */
struct cpus qos_system_cpus(const struct rows *rows);
