/* `wattle explain`: why some CPUs, or those of a pod, have their settings. */
#include <stdio.h>

#include "commands.h"
#include "wattle/model/pod.h"
#include "wattle/model/pod_selector.h"
#include "wattle/plan/plan.h"

static json_t *reason_for_range(const json_t *range)
{
    uint32_t min_khz = (uint32_t)json_integer_value(json_at(range, "minKHz"));
    uint32_t max_khz = (uint32_t)json_integer_value(json_at(range, "maxKHz"));
    AUTO_BUFFER struct buffer text = { 0 };

    buffer_printf(&text, "Within that profile, %s%s asks for",
                  text_equal(json_text(range, "source"), "advisor") ? "advisor " : "",
                  json_text(range, "author"));
    if (min_khz)
        buffer_printf(&text, " at least %s MHz%s", text_mhz(min_khz).text, max_khz ? " and" : "");
    if (max_khz)
        buffer_printf(&text, " at most %s MHz", text_mhz(max_khz).text);
    return json_sprintf("%s on CPU %s.", buffer_text(&text), json_text(range, "cpus"));
}

/* Adds a reason if an advisor's size decides whether any of `cpus` is in the reclaim pool. */
static void add_reason_for_size(const struct rows *rows, const struct cpus *cpus, json_t *reasons)
{
    const struct reclaim_row *reclaim = ROW_FIRST(rows, reclaim);
    const struct pinning_row *pinning = ROW_FIRST(rows, pinning);

    if (!reclaim || !*reclaim->advisor || !pinning || pinning->refused)
        return;

    struct cpus affected = pinning->shared;
    cpus_subtract(&affected, &pinning->reserved);
    cpus_merge(&affected, &pinning->reclaim);
    cpus_intersect(&affected, cpus);
    if (!cpus_empty(&affected))
        json_array_append_new(reasons,
                              json_sprintf("The reclaim pool has %u CPUs, as sized by advisor %s.",
                                           cpus_count(&pinning->reclaim), reclaim->advisor));
}

static json_t *reason_for_budget(const struct share_row *share, const json_t *latencies)
{
    char budget[NAME_BYTES];

    TEXT_COPY(budget, share->budget);
    if (share->granted_watts == 0)
        return json_sprintf("The node awaits its first grant from PowerBudget %s.", budget);
    return json_sprintf("PowerBudget %s limits the node's packages to %u W%s.", budget,
                        share->granted_watts,
                        json_array_size(latencies) ? ", and a budget beats a latency target" : "");
}

static bool is_pod(const struct origin *origin, const char *namespaced_name)
{
    AUTO_FREE char *name = text_format("%s/%s", origin->namespace, origin->name);
    return origin->kind == KIND_POD && text_equal(name, namespaced_name);
}

/* Whether `origin` is the pod asked about, or an object that configures any of `cpus`. */
static bool is_relevant(const struct rows *rows, const struct origin *origin,
                        const struct cpus *cpus, const char *subject)
{
    ROW_EACH (rows, pool, pool) {
        struct cpus shared = *cpus;
        cpus_intersect(&shared, &pool->claim.cpus);
        if (cpus_empty(&shared))
            continue;
        if (origin_same(origin, &pool->claim.origin) || origin_same(origin, &pool->chooser))
            return true;
        ROW_EACH (rows, profile, profile)
            if (text_equal(profile->name, pool->claim.profile) &&
                origin_same(origin, &profile->origin))
                return true;
    }
    return is_pod(origin, subject);
}

/*
 * Adds the CPUs that the pod holds, and those of the pod pool or the reclaim pool in which it
 * runs.
 */
static void add_cpus_of_pod(const struct rows *rows, const char *subject, struct cpus *cpus)
{
    const struct pinning_row *pinning = ROW_FIRST(rows, pinning);

    ROW_EACH (rows, pool, pool)
        if (is_pod(&pool->claim.origin, subject))
            cpus_merge(cpus, &pool->claim.cpus);
    OBJECT_EACH (rows, KIND_NODE_POD, pod) {
        AUTO_FREE char *name = text_format("%s/%s", pod->namespace, pod->name);
        const struct pin_row *pin = pod_pin(rows, pod_local_uid(pod->json), "");
        if (!pinning || !pin || !text_equal(name, subject))
            continue;
        if (pin->pod_pool || cpus_equal(&pin->cpus, &pinning->reclaim))
            cpus_merge(cpus, &pin->cpus);
    }
}

/* The strongest workload that selects the pod, or NULL. */
static const struct origin *selector_of_pod(const struct rows *rows, const char *subject)
{
    AUTO_POD_SELECTORS struct pod_selectors selectors = pod_selectors_of(rows);

    OBJECT_EACH (rows, KIND_NODE_POD, pod) {
        AUTO_FREE char *name = text_format("%s/%s", pod->namespace, pod->name);
        size_t match =
            text_equal(name, subject) ? pod_selectors_match(&selectors, 0, pod) : selectors.count;
        if (match < selectors.count)
            return &selectors.items[match].row->origin;
    }
    return NULL;
}

static const char *reason_for_no_cpus(const struct rows *rows, const char *subject)
{
    if (ROW_COUNT(rows, pool) == 0)
        return agent_headline(ROW_FIRST(rows, outcome), true);
    if (!strchr(subject, '/'))
        return "This node has no such CPU online.";
    OBJECT_EACH (rows, KIND_POD, pod) {
        struct origin origin = origin_of(pod);
        if (is_pod(&origin, subject) && pod_asks_for_profile(pod->json))
            return "The pod asks for a profile, but holds no tuned CPU.";
    }
    if (selector_of_pod(rows, subject))
        return "It holds no CPUs and is in no pod pool, so it runs on the shared CPUs.";
    return "No unfinished pod of that name holds CPUs or asks for a profile on this node.";
}

int command_explain(const struct options *options)
{
    const row_mask types = MACHINE_ROWS | RESULT_ROWS | ROWS(control) | ROWS(problem) |
                           ROWS(profile) | OBJECTS(POD) | OBJECTS(NODE_POD) | ROWS(pinning) |
                           ROWS(pin) | ROWS(pod_selector) | ROWS(reclaim) | LATENCY_REPORT_ROWS |
                           ROWS(share) | ROWS(overridden);
    const char *subject = options->operands[0];
    AUTO_ROWS struct rows rows = { 0 };
    struct cpus cpus = { 0 };
    struct error err;

    if (!strchr(subject, '/') && (!*subject || cpus_parse(subject, &cpus) == -EINVAL))
        return command_fail("\"%s\" is neither a CPU's number nor NAMESPACE/POD", subject);
    int running = agent_read(options, types, &rows, &err);
    if (running < 0)
        return command_fail("%s", err.text);
    add_cpus_of_pod(&rows, subject, &cpus);

    json_t *pools = report_pools(&rows, &cpus), *reasons = json_array(), *problems = json_array();
    json_t *ranges = report_ranges(&rows, &cpus), *latencies = report_latencies(&rows, &cpus);
    const struct origin *selector = selector_of_pod(&rows, subject);
    bool found = json_array_size(pools) > 0;
    if (!running)
        json_array_append_new(reasons, json_string(agent_headline(NULL, false)));
    if (selector)
        json_array_append_new(
            reasons, json_sprintf("The pod is selected by %s.", origin_text(selector).text));
    JSON_EACH (pools, pool)
        json_array_append_new(reasons, pool_reason(pool));
    JSON_EACH (latencies, latency)
        json_array_append_new(reasons, latency_reason(latency));
    JSON_EACH (ranges, range)
        json_array_append_new(reasons, reason_for_range(range));
    add_reason_for_size(&rows, &cpus, reasons);
    if (found && ROW_FIRST(&rows, share))
        json_array_append_new(reasons, reason_for_budget(ROW_FIRST(&rows, share), latencies));
    if (!found)
        json_array_append_new(reasons, json_string(reason_for_no_cpus(&rows, subject)));
    ROW_EACH (&rows, problem, problem)
        if (is_relevant(&rows, &problem->origin, &cpus, subject) ||
            (selector && origin_same(&problem->origin, selector)))
            json_array_append_new(problems, report_problem(problem));

    AUTO_JSON json_t *report =
        json_pack("{so,so,so,so,so,so}", "reasons", reasons, "pools", pools, "ranges", ranges,
                  "latency", latencies, "controls",
                  found ? report_controls(&rows, &cpus) : json_array(), "problems", problems);
    if (!print_json(options, report)) {
        JSON_EACH (reasons, reason)
            puts(json_string_value(reason));
        print_controls(json_at(report, "controls"));
        print_problems(problems);
    }
    return found ? EXIT_YES : EXIT_NO;
}
