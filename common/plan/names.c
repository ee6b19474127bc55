/* The words by which reports and metrics call the plan's enumerations. */
#include "wattle/plan/plan.h"

const char *claim_kind_name(enum claim_kind kind)
{
    static const char *const names[CLAIM_KINDS] = { "container", "workload", "reserved", "pods",
                                                    "reclaim",   "shared",   "unclaimed" };
    return names[kind];
}

const char *phase_name(enum phase phase)
{
    static const char *const names[PHASES] = { "applied", "holding", "released" };
    return names[phase];
}

const char *range_source_name(enum range_source source)
{
    static const char *const names[RANGE_SOURCES] = { "advisor", "scaler", "latency",
                                                      "powerLimit" };
    return names[source];
}

const char *latency_state_name(enum latency_state state)
{
    static const char *const names[LATENCY_STATES] = { "noSignal", "holding", "observing",
                                                       "unreachable", "powerLimited" };
    return names[state];
}

const char *chooser_key(const struct pool_row *pool)
{
    return pool->chooser.kind == KIND_EXPERIMENT ? "experiment" : "schedule";
}
