/* Node settings: the flags, overlaid by the cluster's strategy, overlaid by the node's. */
#pragma once

#include "wattle/decode.h"
#include "wattle/options.h"
#include "wattle/rows.h"

struct strategy {
    const char *name;
    json_t *node_selector;
    struct maybe_bool turbo;
    uint32_t power_limit_watts; /* 0 if left out */
    struct settings_row settings;
};

/* Both fill in what is given of a struct strategy. */
decode_fn decode_cluster_strategy;
decode_fn decode_node_strategy;

decode_fn decode_reserve; /* struct reserve */
decode_fn decode_millis;  /* int64_t, from a quantity */
decode_fn decode_units;   /* the same */

/* CPU_POLICIES if there is none of that name. */
enum cpu_policy cpu_policy_named(const char *name);
const char *cpu_policy_name(enum cpu_policy policy);

/* Whether the flags that stand for settings can be used. */
int settings_check_flags(const struct options *options, struct error *err);

/*
 * Works out what is in force, and adds a source row for each setting. Either strategy may be
 * NULL, and both have passed their decoders.
 */
struct strategy settings_resolve(const struct options *options, json_t *cluster, json_t *node,
                                 struct rows *out);
