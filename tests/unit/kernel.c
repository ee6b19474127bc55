#include "kernel.h"

#include <fcntl.h>
#include <unistd.h>

#include "manager/daemon.h"
#include "wattle/model/manifest.h"

struct kernel kernel;

static void put_at(const char *directory, unsigned number, const char *name, const char *value)
{
    AUTO_FREE char *path = text_format(CPU_FILE("%s%u/%s"), directory, number, name);
    put(path, "%s\n", value);
}

static void put_khz(unsigned policy, const char *name, uint32_t khz)
{
    AUTO_FREE char *value = text_format("%u", khz);
    put_at("cpufreq/policy", policy, name, value);
}

void kernel_show(void)
{
    uint32_t top_khz = kernel.turbo_off ? NOMINAL_KHZ : TURBO_KHZ;

    for (unsigned i = 0; i < KERNEL_CPUS; i++) {
        const struct kernel_policy *policy = &kernel.policies[i];
        uint32_t cap_khz = i == 0 && kernel.thermal_cap_khz ? kernel.thermal_cap_khz : top_khz;
        uint32_t max_khz = CLAMP(policy->max_request_khz, LOWEST_KHZ, MIN(cap_khz, top_khz));

        put_khz(i, "cpuinfo_max_freq", top_khz);
        put_khz(i, "scaling_max_freq", max_khz);
        put_khz(i, "scaling_min_freq",
                CLAMP(policy->min_request_khz ? policy->min_request_khz : kernel.default_floor_khz,
                      LOWEST_KHZ, max_khz));
        put_at("cpufreq/policy", i, "scaling_governor",
               policy->performance     ? "performance"
               : policy->speed_khz     ? "userspace"
               : kernel.driver == CPPC ? "schedutil"
                                       : "powersave");
        if (policy->speed_khz)
            put_khz(i, "scaling_setspeed", MIN(policy->speed_khz, max_khz) / 100000 * 100000);
        else
            put_at("cpufreq/policy", i, "scaling_setspeed", "<unsupported>");
        if (kernel.driver != CPPC)
            put_at("cpufreq/policy", i, "energy_performance_preference",
                   policy->performance ? "performance" : policy->epp);
        if (kernel.driver != INTEL_PSTATE)
            put_at("cpufreq/policy", i, "boost", kernel.turbo_off ? "0" : "1");
    }
    if (kernel.driver == INTEL_PSTATE)
        put(CPU_FILE("intel_pstate/no_turbo"), "%d\n", kernel.turbo_off);
    else
        put(CPU_FILE("cpufreq/boost"), "%d\n", !kernel.turbo_off);
}

static void add_cpu(unsigned cpu)
{
    static const char *const states[][2] = { { "POLL", "0" }, { "C1", "2" }, { "C6", "133" } };
    AUTO_FREE char *link = text_format("%s/" CPU_FILE("cpu%u/cpufreq"), scratch(), cpu);
    AUTO_FREE char *target = text_format("../cpufreq/policy%u", kernel.pairs ? cpu & ~1U : cpu);
    AUTO_FREE char *idle = text_format("cpu%u/cpuidle/state", cpu);

    for (unsigned state = 0; state < COUNT_OF(states); state++) {
        put_at(idle, state, "name", states[state][0]);
        put_at(idle, state, "latency", states[state][1]);
        put_at(idle, state, "disable", "0");
    }
    ck_assert_int_eq(symlink(target, link), 0);

    kernel.policies[cpu] = (struct kernel_policy){ 0, INT32_MAX, false, "balance_performance", 0 };
    put_khz(cpu, "cpuinfo_min_freq", LOWEST_KHZ);
    put_at("cpufreq/policy", cpu, "scaling_available_governors",
           kernel.driver == CPPC ? "powersave performance schedutil userspace "
                                 : "performance powersave");
    if (kernel.table)
        put_at("cpufreq/policy", cpu, "scaling_available_frequencies", kernel.table);
}

struct options kernel_boot(void)
{
    static char host_root[128], run_dir[128];

    put(CPU_FILE("online"), "0-%d\n", KERNEL_CPUS - 1);
    put("host/proc/sys/kernel/random/boot_id", "first-boot\n");
    put("run/hardware/.keep", "%s", "");
    for (unsigned cpu = 0; cpu < KERNEL_CPUS; cpu++)
        add_cpu(cpu);
    kernel_show();

    TEXT_PRINT(host_root, "%s/host", scratch());
    TEXT_PRINT(run_dir, "%s/run", scratch());
    return (struct options){ .host_root = host_root, .run_dir = run_dir };
}

static int store_turbo(bool off)
{
    kernel.turbo_off = off;
    for (unsigned i = 0; kernel.driver == CPPC && i < KERNEL_CPUS; i++)
        kernel.policies[i].max_request_khz = off ? NOMINAL_KHZ : TURBO_KHZ;
    return 0;
}

static int store_policy(struct kernel_policy *policy, const char *file, const char *value)
{
    uint32_t number = 0;

    text_to_u32(value, &number);
    if (text_equal(file, "boost"))
        return kernel.turbo_off && number ? -EINVAL : 0;
    if (text_equal(file, "scaling_setspeed")) {
        if (!policy->speed_khz)
            return -EINVAL;
        policy->speed_khz = number;
    } else if (text_equal(file, "scaling_governor")) {
        policy->speed_khz = text_equal(value, "userspace") ? LOWEST_KHZ : 0;
        policy->performance = text_equal(value, "performance");
        if (policy->performance && kernel.driver == AMD_PSTATE_EPP)
            TEXT_COPY(policy->epp, "performance");
    } else if (text_equal(file, "energy_performance_preference")) {
        if (policy->performance && !text_equal(value, "performance"))
            return -EBUSY;
        TEXT_COPY(policy->epp, text_has_word("default 128", value) ? "balance_performance" : value);
    } else {
        bool is_min = text_equal(file, "scaling_min_freq");
        if (kernel.refuses_crossing &&
            (is_min ? number > policy->max_request_khz : number < policy->min_request_khz))
            return -EINVAL;
        *(is_min ? &policy->min_request_khz : &policy->max_request_khz) = number;
    }
    return 0;
}

int __real_sysfs_write(int directory_fd, const char *path, const char *value);
int __wrap_sysfs_write(int directory_fd, const char *path, const char *value);

int __wrap_sysfs_write(int directory_fd, const char *path, const char *value)
{
    const char *in_policy = text_after(path, "cpufreq/policy");
    int result;

    if (kernel.failure)
        result = -kernel.failure;
    else if (in_policy)
        result = store_policy(&kernel.policies[*in_policy - '0'], basename(path), value);
    else if (text_has_word("intel_pstate/no_turbo cpufreq/boost", path))
        result = store_turbo(text_equal(value, kernel.driver == INTEL_PSTATE ? "1" : "0"));
    else
        result = __real_sysfs_write(directory_fd, path, value);

    *(result < 0 ? &kernel.refusals : &kernel.writes) += 1;
    if (result == 0 && in_policy && *in_policy == '0')
        buffer_printf(&kernel.log, "%s=%s ", basename(path), value);
    kernel_show();
    return result;
}

void plan_manifests(const char *yaml, struct rows *rows, int64_t now_s, struct plan *out)
{
    const struct options options = { .manifests = "",
                                     .node_name = "here",
                                     .namespace = "intel-power" };
    AUTO_FREE char *path = text_format("%s/policy.yaml", scratch());
    AUTO_JSON json_t *files = json_object();
    json_t *objects = NULL;
    struct error err;

    put("policy.yaml", "%s", yaml);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    ck_assert_msg(manifest_read(fd, "policy.yaml", &objects, &err) == 0, "%s", err.text);
    json_object_set_new(files, "policy.yaml", objects);

    rows_clear(rows, POLICY_OBJECTS | OBJECTS(NODE) | INTENT_ROWS | STATUS_ROWS |
                         ROWS(base_profile) | ROWS(custom_device));
    manifest_assemble(files, &options, rows);
    daemon_reconcile_once(&options, rows, now_s);
    plan_make(rows, rows, out);
}
