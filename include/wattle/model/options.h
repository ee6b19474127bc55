/* The command line, parsed. Workers inherit it through fork(). */
#pragma once

#include "wattle/base/base.h"

enum {
    MAX_REPEATS = 32, /* of one flag */
    MAX_OPERANDS = 2,
};

/* A flag whose default is kept beside its value, for code that must know whether it was given. */
struct flag_text {
    const char *given; /* NULL if the flag was left out */
    const char *preset;
};

static inline const char *flag_in_force(struct flag_text flag)
{
    return flag.given ? flag.given : flag.preset;
}

struct options {
    const char *kubeconfig;               /* NULL in a cluster's own pod */
    const char *context, *node, *capture; /* of commands; NULL unless given */
    const char *manifests;                /* NULL unless running without a cluster */
    const char *node_name;
    const char *namespace;
    const char *host_root;
    const char *run_dir;
    const char *state_dir;
    const char *metrics_addr;
    const char *metrics_token_file;              /* NULL unless given */
    const char *webhook_addr, *webhook_cert_dir; /* NULL unless given */
    const char *webhook_service;             /* NULL unless the operator makes the certificate */
    const char *webhook_secret;              /* in which it then keeps that */
    const char *metrics_secret;              /* NULL unless the operator makes the token */
    const char *slo_namespace, *slo_name;    /* of Koordinator's ConfigMap */
    bool webhook_koordinator, webhook_nodes; /* whether those optional hooks are served */
    bool watch_slo_config, check_strategy_names;
    const char *workers;
    const char *on_exit;
    const char *agent_image;
    const char *identity; /* of this operator among its replicas */
    const char *originals;
    const char *operator_name;
    const char *log_format;
    const char *log_level;
    const char *files[MAX_REPEATS + 1]; /* ends in NULL */
    const char *output;
    const char *operands[MAX_OPERANDS + 1]; /* ends in NULL */

    const char *locking_file; /* a lock besides the run directory's; NULL unless given */
    const char *checkpoint_dir;
    int64_t checkpoint_grace_ms, config_ttl_ms;
    bool skip_failed_load;

    const char *kubelet_configs[MAX_REPEATS + 1]; /* ends in NULL */
    const char *kubelet_flags[MAX_REPEATS + 1];   /* ends in NULL */
    const char *runtime_endpoint;                 /* the socket's path */
    const char *nri_socket;
    int64_t runtime_sync_ms, kubelet_sync_ms;
    uint32_t kubelet_max_rate, kubelet_burst; /* calls a second, and at once */
    uint32_t kubelet_port;                    /* 0 for none */
    uint32_t timeout_s;                       /* of `wattle uninstall` */

    /* Of `wattle topology`; NULL unless given. */
    const char *group, *max_allocatable, *zones, *leave, *zone, *consumed;
    struct flag_text scope, qos;
    const char *policies[MAX_REPEATS + 1]; /* ends in NULL */
    int64_t wait_ms;

    int64_t advice_ttl_ms;
    const char *advisor_toggle; /* NULL unless given */
    const char *cpu_advisor_socket, *cpu_plugin_socket, *plugin_dir;
    bool advisor;

    /* Node settings, which strategies override. */
    struct flag_text default_cpu_policy, enable_reclaim;
    struct flag_text reserved_for_report, min_for_report, reserved_for_allocate, min_for_allocate;

    int64_t reclaim_period_ms, energy_period_ms;
    bool allow_msr;
    bool defaults;
    bool leader_election;
};

/* With --manifests, only the kubelet's read-only port can tell of pods. */
static inline bool options_have_pods(const struct options *options)
{
    return !options->manifests || options->kubelet_port;
}
