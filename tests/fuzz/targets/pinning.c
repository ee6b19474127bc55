/*
 * {pods, selectors, placements, pools, nodeLabels, defaultPolicy, poolCpus}: pods, the specs of
 * workloads that select them, and what `topology` had stored.
 */
#include "workers/topology/pinning.h"

#include "scenario.h"
#include "wattle/model/model.h"
#include "wattle/model/pod.h"
#include "wattle/model/pod_selector.h"
#include "wattle/model/settings.h"

/* An API server sees to it that these are unique. */
static void set_unique(json_t *object, const char *key, size_t index)
{
    json_object_set_new(object, key, json_sprintf("%s%zu", key, index));
}

static void add_node_pods(json_t *pods, struct rows *out)
{
    JSON_EACH (pods, original) {
        AUTO_JSON json_t *pod = json_deep_copy(original);
        if (!json_is_object(json_at(pod, "metadata")))
            continue;
        set_unique(json_at(pod, "metadata"), "uid", original_index);
        JSON_EACH (json_at(pod, "spec.containers"), container)
            set_unique(container, "name", container_index);

        json_t *kept = pod_project(pod);
        if (kept)
            rows_add_document(out, KIND_NODE_POD, kept);
    }
}

static void add_selectors(json_t *specs, struct rows *out)
{
    JSON_EACH (specs, value) {
        struct origin origin = { .kind = KIND_WORKLOAD };
        struct workload_spec spec;
        if (value_index >= MAX_POD_SELECTORS ||
            decode_workload_spec(value, &spec, &(struct decoder){ 0 }) < 0 || !spec.pods)
            continue;

        TEXT_PRINT(origin.name, "w%zu", value_index);
        struct pod_selector_row *row = pod_selector_add(out, &origin, spec.pods);
        row->min_cpus = spec.pool.min_cpus;
        row->max_cpus = spec.pool.max_cpus;
    }
}

static bool includes(const struct cpus *set, struct cpus part)
{
    cpus_subtract(&part, set);
    return cpus_empty(&part);
}

static void require_sound_pins(const struct layout *layout, const struct rows *rows)
{
    const struct pinning_row *sets = ROW_FIRST(rows, pinning);
    struct cpus left = layout->online;

    cpus_subtract(&left, &sets->reserved);
    ROW_EACH (rows, claim, pool) {
        REQUIRE(!cpus_empty(&pool->cpus) && includes(&left, pool->cpus));
        cpus_subtract(&left, &pool->cpus);
    }
    REQUIRE(includes(&sets->shared, sets->reserved) && includes(&layout->online, sets->shared));

    ROW_EACH (rows, pin, pin) {
        REQUIRE(!cpus_empty(&pin->cpus));
        REQUIRE(includes(pin->dedicated ? &left : &layout->online, pin->cpus));
        if (pin->dedicated)
            cpus_subtract(&left, &pin->cpus);
    }
    require_publishable(rows, ALL_ROWS);
}

FUZZ_TARGET(pinning)
{
    static const struct kubelet_config_row kubelet = { .reserved_millicpus = 1500 };
    AUTO_JSON json_t *document = fuzz_document(input);
    AUTO_ROWS struct rows pods = { 0 };
    AUTO_ROWS struct rows first = { 0 };
    AUTO_ROWS struct rows second = { 0 };
    uint32_t pool_cpus = (uint8_t)json_integer_value(json_at(document, "poolCpus"));
    const struct settings_row settings = {
        .default_cpu_policy = cpu_policy_named(json_text(document, "defaultPolicy")) % CPU_POLICIES,
        .pinning = true,
        .reclaim = pool_cpus > 0,
        .reclaim_profile = "low",
    };
    struct pinning pinning = {
        .layout = scenario_layout(),
        .settings = &settings,
        .kubelet = &kubelet,
        .node_labels = json_at(document, "nodeLabels"),
        .pool_cpus = pool_cpus,
        .earlier_pods = json_at(document, "placements"),
        .earlier_pools = json_at(document, "pools"),
    };

    add_node_pods(json_at(document, "pods"), &pods);
    add_selectors(json_at(document, "selectors"), &pods);
    AUTO_JSON json_t *placed = pinning_decide(&pinning, &pods, &first);
    require_sound_pins(pinning.layout, &first);

    /* No pod that has a place is moved by a restart. */
    pinning.earlier_pods = json_at(placed, "pods");
    pinning.earlier_pools = json_at(placed, "pools");
    AUTO_JSON json_t *again = pinning_decide(&pinning, &pods, &second);
    require_sound_pins(pinning.layout, &second);
    const char *uid;
    json_t *placement;
    json_object_foreach (json_at(placed, "pods"), uid, placement)
        REQUIRE(json_equal(placement, json_object_get(json_at(again, "pods"), uid)));
}
