#include "scenario.h"

#include <stdlib.h>

#include "wattle/machine/machine.h"
#include "wattle/model/manifest.h"
#include "wattle/worker/reconcile.h"
#include "workers/api/api.h"
#include "workers/topology/layout.h"

#define OBJECT(kind, name, spec)                                                   \
    "---\n{apiVersion: power.intel.com/v1, kind: " kind ", metadata: {name: " name \
    ", namespace: intel-power}, spec: {" spec "}}\n"

/* clang-format off */
static const char policy_yaml[] =
    OBJECT("PowerConfig", "config",
           "powerNodeSelector: {rack: a}, powerProfiles: [performance],"
           "clusterStrategy: {turbo: true, packagePowerLimitWatts: 90}")
    OBJECT("PowerProfile", "low", "shared: true, max: 40%, epp: power")
    OBJECT("PowerProfile", "top",
           "min: 2000, cstates: {maxLatencyUs: 5}, cpuScalingPolicy: {fallbackFreqPercent: 0}")
    OBJECT("PowerWorkload", "pool",
           "allCores: true, powerProfile: low, reservedCPUs: [{cores: [0], powerProfile: top}]")
    OBJECT("PowerWorkload", "db", "powerProfile: top, workloadNodes: {name: here, cpuIds: [3]}")
    OBJECT("CStates", "here",
           "sharedPoolCStates: {C6: true}, exclusivePoolCStates: {top: {C1: false}},"
           "individualCoreCStates: {2: {C6: false}}")
    OBJECT("Uncore", "here", "sysMin: 1200000, sysMax: 2000000")
    OBJECT("TimeOfDay", "here",
           "schedule: [{time: '9:00', powerProfile: low, pods: [{labels: {}, target: top}]}]");

static const char pod_yaml[] =
    "{metadata: {name: app, namespace: default, uid: u}, status: {phase: Running},"
    " spec: {containers: [{name: main, resources: {limits: {cpu: '2'},"
    "                      requests: {cpu: '2', power.intel.com/top: '2'}}}]}}";

static const struct cpufreq_policy_row policies[] = {
    { 0, 600000, 2400000, 2400000, .steps = 3, .step_khz = { 2400000, 1500000, 600000 },
      .optional_controls = CONTROL_BIT(CONTROL_POLICY_BOOST),
      .governors = "userspace performance schedutil" },
    { 2, 307200, 2803200, 2803200, .governors = "ondemand performance" },
    { 3, 800000, 3500000, 3500000, .self_governing = true, .governors = "performance powersave" },
    { 4, 1000000, 4000000, 2700000, .self_governing = true, .governors = "performance powersave",
      .optional_controls = CONTROL_BIT(CONTROL_EPP),
      .preferences = "default performance balance_performance balance_power power" },
    { 5, 1000000, 4000000, 4000000, .governors = "userspace performance schedutil" },
};
/* clang-format on */

const struct options scenario_options = { .node_name = "here",
                                          .namespace = "intel-power",
                                          .agent_image = "wattle",
                                          .checkpoint_dir = "state",
                                          .slo_name = "slo",
                                          .slo_namespace = "koordinator" };

/* CPUs 0 and 1 share a policy, 6 is offline, and 7 has no cpufreq. */
static void add_machine(struct rows *rows)
{
    struct machine_row *machine = ROW_ADD(rows, machine);

    *machine = (struct machine_row){ .min_khz = 307200,
                                     .max_khz = 4000000,
                                     .optional_controls = CONTROL_BIT(CONTROL_BOOST) };
    cpus_parse("0-5,7", &machine->online);
    cpus_parse("0-7", &machine->present);
    CPUS_EACH (&machine->online, id)
        *ROW_ADD(rows, cpu) = (struct cpu_row){ id,
                                                id == 1 ? 0 : id == 7 ? NO_POLICY : id,
                                                2 + id % 2,
                                                { 2, 133, 400 },
                                                { "C1", "C6", "C10" },
                                                0 };
    for (size_t i = 0; i < COUNT_OF(policies); i++)
        *ROW_ADD(rows, cpufreq_policy) = policies[i];
    for (uint32_t id = 0; id < 2; id++) {
        *ROW_ADD(rows, uncore_domain) =
            (struct uncore_domain_row){ UNCORE_LEGACY,     UNCORE_DIE(id, 0),    id, 0,
                                        .min_khz = 800000, 2400000 + id * 100000 };
        *ROW_ADD(rows, package) =
            (struct package_row){ .constraints = { { 20000000, 200000000, .number = 0 },
                                                   { 20000000, 240000000, .number = 1 } },
                                  .hsmp_hwmon = NO_HWMON,
                                  .id = id,
                                  .die = RAPL_NONE,
                                  .zone = id,
                                  .optional_controls = CONTROL_BIT(CONTROL_POWER_LIMITING) };
    }
}

static void add_objects(struct rows *rows)
{
    AUTO_CLOSE int fd =
        fuzz_file(&(struct buffer){ (char *)policy_yaml, sizeof policy_yaml - 1, 0 });
    json_t *objects = NULL;
    struct error err;

    REQUIRE(manifest_read(fd, "", &objects, &err) == 0);
    AUTO_JSON json_t *files = json_pack("{so}", "", objects);
    manifest_assemble(files, &scenario_options, rows);
    rows_add_document(rows, KIND_POWER_NODE,
                      json_pack("{s{ss,ss}}", "metadata", "name", "here", "namespace",
                                scenario_options.namespace));

    json_t *pod = fuzz_document(&(struct buffer){ (char *)pod_yaml, sizeof pod_yaml - 1, 0 });
    rows_add_document(rows, KIND_POD, pod);
    rows_add_document(rows, KIND_NODE_POD, json_incref(pod));
    *ROW_ADD(rows, grant) = (struct grant_row){ { { 0x30 } }, .pod_uid = "u", .container = "main" };
    ROW_ADD(rows, kubelet);
}

static const struct rows *scenario(void)
{
    static struct rows rows;

    if (!ROW_FIRST(&rows, machine)) {
        add_machine(&rows);
        add_objects(&rows);
    }
    return &rows;
}

void scenario_add(struct rows *rows, row_mask types)
{
    rows_append(rows, scenario(), types);
}

const struct layout *scenario_layout(void)
{
    static struct zone zones[] = {
        { .id = 0, .cpus.words = { 0x00ff }, .memory_bytes = 1L << 34 },
        { .id = 3, .cpus.words = { 0xff00 }, .huge_pages = { { 1 << 21, 512 } } },
        { .id = 4, .memory_bytes = 1L << 34 },
    };
    static uint32_t distances[] = { 10, 21, 14, 21, 10, 24, 14, 24, 10 };
    static struct layout layout = { { { 0xffff } }, zones, COUNT_OF(zones), distances, { { 0 } } };

    CPUS_EACH (&layout.online, cpu) {
        layout.unit_of[LEVEL_ZONE][cpu] = layout.unit_of[LEVEL_PACKAGE][cpu] = (uint16_t)(cpu / 8);
        layout.unit_of[LEVEL_CORE][cpu] = (uint16_t)(cpu / 2);
    }
    return &layout;
}

void scenario_encode_watch(struct watch *watch, struct buffer *out)
{
    AUTO_JSON json_t *texts = watch_texts(watch, watch->resource->kind);
    struct pieces pieces = rows_encode_in_place(watch->resource->kind, texts);

    for (size_t i = 0; i < pieces.count; i++)
        buffer_add(out, pieces.items[i].iov_base, pieces.items[i].iov_len);
    free(pieces.items);
}

void require_publishable(const struct rows *rows, row_mask types)
{
    AUTO_BUFFER struct buffer bytes = { 0 };
    struct error err;

    rows_encode(rows, types, &bytes);
    if (rows_check(&bytes, types, &err) < 0)
        fuzz_fail(__FILE__, __LINE__, err.text);
}

void scenario_reconcile(const struct daemon *daemon, struct rows *rows, json_t *last_good)
{
    for (const struct worker_spec *spec = daemon->workers;
         spec < daemon->workers + daemon->worker_count; spec++) {
        if (!spec->reconcile)
            continue;
        AUTO_ROWS struct rows in = { 0 };
        AUTO_ROWS struct rows out = { 0 };
        AUTO_JSON json_t *next_last_good = json_object();

        rows_append(&in, rows, spec->reads);
        spec->reconcile(&(struct pass){ .options = &scenario_options,
                                        .in = &in,
                                        .out = &out,
                                        .now_s = SCENARIO_NOW_S,
                                        .last_good = last_good,
                                        .next_last_good = next_last_good });
        require_publishable(&out, worker_spec_writes(spec));
        rows_append(rows, &out, worker_spec_writes(spec));
    }
}

static bool is_within(const char *value, uint64_t low, uint64_t high)
{
    uint64_t number;
    return text_scan_number(&value, high, &number) && !*value && number >= low;
}

static bool is_safe(const struct rows *machine, const struct planned_value *setting)
{
    const struct control_info *control = &controls[setting->id.kind];
    const struct cpufreq_policy_row *policy = machine_cpufreq_policy(machine, setting->id.unit);
    const struct uncore_domain_row *domain = machine_uncore(machine, setting->id.unit);
    const struct package_row *package = machine_package(machine, setting->id.unit);

    if (!machine_has_control(machine, setting->id))
        return false;
    if (control->scope == SCOPE_UNCORE)
        return is_within(setting->value, domain->min_khz, domain->max_khz);
    if (control->is_limit && control_is_released(setting->id, setting->value))
        return true;
    if (control->is_frequency)
        return is_within(setting->value, policy->min_khz, policy->max_khz);

    if (setting->id.kind == CONTROL_GOVERNOR)
        return text_has_word(policy->governors, setting->value);
    if (setting->id.kind == CONTROL_EPP)
        return policy_offers_epp(policy, setting->value);
    if (control->scope == SCOPE_POWER_CONSTRAINT)
        return is_within(setting->value, package->constraints[setting->id.index].min_uw,
                         package->constraints[setting->id.index].max_uw);
    return is_within(setting->value, 0, 1);
}

static void require_below_ceiling(const struct plan *plan, const struct planned_value *floor)
{
    struct control_id id = { controls[floor->id.kind].ceiling, floor->id.unit, floor->id.index };
    const struct planned_value *ceiling = plan_find(plan, id);
    uint32_t ceiling_khz;

    REQUIRE(ceiling && text_to_u32(ceiling->value, &ceiling_khz));
    REQUIRE(is_within(floor->value, 0, ceiling_khz));
}

void require_safe_plan(const struct rows *intent, struct plan *out)
{
    const struct cpus *online = &ROW_FIRST(scenario(), machine)->online;
    struct cpus pooled = { 0 };
    uint32_t pooled_count = 0;

    plan_make(scenario(), intent, out);
    for (size_t i = 0; i < out->value_count; i++) {
        const struct planned_value *setting = &out->values[i];
        REQUIRE(i == 0 || control_compare(setting - 1, setting) < 0);
        REQUIRE(is_safe(scenario(), setting));
        if (controls[setting->id.kind].is_floor)
            require_below_ceiling(out, setting);
    }
    ROW_EACH (&out->rows, pool, pool) {
        cpus_merge(&pooled, &pool->claim.cpus);
        pooled_count += cpus_count(&pool->claim.cpus);
    }
    REQUIRE(out->phase == PHASE_HOLDING ||
            (cpus_equal(&pooled, online) && pooled_count == cpus_count(online)));
    require_publishable(&out->rows, ALL_ROWS);
}

void scenario_run_agent(struct rows *rows, json_t *last_good)
{
    AUTO_PLAN struct plan plan = { 0 };
    struct daemon reporter = agent_daemon;

    scenario_reconcile(&agent_daemon, rows, last_good);
    require_safe_plan(rows, &plan);
    rows_append(rows, &plan.rows, ALL_ROWS);
    ROW_ADD(rows, outcome)->phase = plan.phase;

    while (!text_equal(reporter.workers->name, "node"))
        reporter.workers++;
    reporter.worker_count = 1;
    scenario_reconcile(&reporter, rows, NULL);
}
