/* Node settings: the flags, overlaid by the cluster's strategy, overlaid by those of the node. */
#pragma once

#include "wattle/json/decode.h"
#include "wattle/model/options.h"
#include "wattle/table/rows.h"

struct strategy {
    const char *name;
    json_t *node_selector;
    struct maybe_bool turbo;
    uint32_t limit_watts[POWER_TERMS]; /* 0 if left out */
    struct settings_row settings;
};

/* Both fill a struct strategy, and leave alone the members whose fields are absent. */
decode_fn decode_cluster_strategy;
decode_fn decode_node_strategy;

decode_fn decode_reserve; /* struct reserve */
decode_fn decode_millis;  /* int64_t, in thousandths, from a quantity */
decode_fn decode_units;   /* int64_t, in whole units, from a quantity */

/* CPU_POLICIES if there is none of that name. */
enum cpu_policy cpu_policy_named(const char *name);
const char *cpu_policy_name(enum cpu_policy policy);

/* Whether the flags that stand for settings can be used. */
int settings_check_flags(const struct options *options, struct error *err);

/* One of the strategies that apply to a node. It has passed its decoder. */
struct layer {
    json_t *strategy;          /* may be NULL */
    char source[SOURCE_BYTES]; /* "nodeStrategies[edge]" */
    char path[48];             /* "spec.nodeStrategies[2]" */
};

/*
 * Takes each setting from the first layer that has it, or else from the flags and the defaults.
 * Adds a source row for each, except turbo and the power limits, which the planner adds.
 */
struct strategy settings_resolve(const struct options *options, const struct layer *layers,
                                 size_t layer_count, struct rows *out);

/* Warns of each layer that sets a field which an earlier layer sets too. */
void settings_report_overridden(const struct layer *layers, size_t layer_count,
                                const struct origin *config, struct rows *out);

/* Whether Wattle is to set containers' cpusets. `settings` may be NULL. */
bool settings_move_containers(const struct settings_row *settings);
