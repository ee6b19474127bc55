/* What would defeat a policy on this machine, and what to do about each. */
#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>

#include "doctor.h"
#include "workers/hardware/backends/rapl.h"

/* A warning defeats a policy as things stand. A note may, depending on the policy. */
#define WARNING "warning"
#define NOTE "note"

PRINTF(4, 5)
static void add(struct examination *exam, const char *severity, const char *advice,
                const char *format, ...)
{
    char message[MESSAGE_BYTES];
    va_list arguments;

    va_start(arguments, format);
    text_vprint(message, sizeof message, format, arguments);
    va_end(arguments);
    JSON_EACH (exam->obstacles, known)
        if (text_equal(json_text(known, "message"), message))
            return;
    json_array_append_new(exam->obstacles, json_pack("{ss,ss,ss}", "severity", severity, "message",
                                                     message, "advice", advice));
}

/* Other programs that write the same controls, by the name that /proc shows. */
static const struct {
    const char *name, *advice;
} rivals[] = {
    { "tuned",
      "TuneD's profiles set governors, EPPs, min_perf_pct and a limit on latency. Stop it, "
      "or give it a profile with `[cpu]` and `enabled=false`." },
    { "power-profiles-", "It sets the EPP. Run `systemctl disable --now power-profiles-daemon`." },
    { "thermald", "It may set power limits and max_perf_pct. Stop it, unless cooling needs it." },
    { "auto-cpufreq", "It sets governors and turbo. Stop it." },
};

static void find_rivals(struct examination *exam)
{
    AUTO_FREE struct dirent **entries = NULL;
    int count = scandirat(exam->host->root_fd, "proc", &entries, NULL, NULL);
    char name[LABEL_BYTES];

    for (int i = 0; i < count; i++) {
        AUTO_FREE struct dirent *entry = entries[i];
        sysfs_read(exam->host->root_fd, sysfs_path("proc/%s/comm", entry->d_name).text, name,
                   sizeof name);
        for (size_t rival = 0; rival < COUNT_OF(rivals); rival++)
            if (text_equal(name, rivals[rival].name))
                add(exam, WARNING, rivals[rival].advice, "The process %s is running.", name);
    }
    sysfs_read(exam->host->root_fd, "etc/tuned/active_profile", name, sizeof name);
    if (*name)
        add(exam, WARNING, rivals[0].advice, "TuneD has the profile %s.", name);
    if (!sysfs_exists(exam->host->root_fd, "etc"))
        add(exam, NOTE, "Run `wattle doctor` on the node itself for those.",
            "Only part of the machine is in sight: not TuneD, SELinux or the kubelet's policy.");
}

/* The backends know which other settings govern their controls. */
static void find_overrides(struct examination *exam)
{
    struct overrides overrides = machine_overrides(exam->host, exam->machine, UINT32_MAX);

    for (const struct override *each = overrides.items; each < overrides.items + overrides.count;
         each++) {
        const struct control_info *control = &controls[each->id.kind];
        bool is_everywhere = each->to == UINT64_MAX || each->from == 0;
        bool is_power = !control_is_per_cpu(each->id);

        add(exam, is_everywhere && !is_power ? WARNING : NOTE,
            is_power        ? "The lower of the two holds. The firmware or thermald sets that one."
            : is_everywhere ? "Wattle leaves that setting alone. TuneD usually sets it: change "
                              "its profile, or put the setting back by hand."
                            : "A `max` above that step limits nothing while turbo is on.",
            "A policy's %s can be overridden: %s.", control->label, each->cause);
    }
    free(overrides.items);
}

/* A lock shows only when a write fails, so these are its signs. */
static void find_firmware_locks(struct examination *exam)
{
    if (ROW_FIRST(exam->machine, machine)->max_unknown)
        add(exam, NOTE, "If `turbo: true` is refused, enable turbo in the firmware's setup.",
            "Turbo is off.");
    ROW_EACH (exam->machine, cpufreq_policy, policy) {
        uint32_t khz = sysfs_u32(exam->host->cpu_fd,
                                 sysfs_path("cpufreq/policy%u/bios_limit", policy->id).text, 0);
        if (khz && khz < policy_scale_top_khz(policy) && khz < policy_step_down(policy, UINT32_MAX))
            add(exam, WARNING, "Look for a power cap or a power profile in the firmware's setup.",
                "The firmware limits some CPUs to %s MHz (bios_limit).", text_mhz(khz).text);
    }
    ROW_EACH (exam->machine, package, package) {
        struct control_id limiting = { CONTROL_POWER_LIMITING, package->zone, 0 };
        if (HAS_OPTIONAL(package, limiting.kind) && control_u32(exam->host, limiting, 1) == 0)
            add(exam, NOTE, "If a power limit is refused, look for a lock in the firmware's setup.",
                "RAPL's power limit reads as off, which a limit that is locked does too.");
    }
}

static void find_interrupted_cpus(struct examination *exam)
{
    const struct machine_row *machine = ROW_FIRST(exam->machine, machine);

    ROW_EACH (exam->machine, package, package) {
        uint32_t cpu = rapl_reading_cpu(exam->machine, package);
        if (cpus_has(&machine->isolated, cpu) || cpus_has(&machine->nohz_full, cpu))
            add(exam, NOTE, "Leave the first CPU of each package to the system.",
                "CPU %u is isolated, but the kernel interrupts it to read RAPL's counter.", cpu);
    }
}

static void find_selinux(struct examination *exam)
{
    if (sysfs_number(exam->host->root_fd, "sys/fs/selinux/enforce") == 1)
        add(exam, NOTE,
            "The agent's container needs the type spc_t, which the chart gives it. On OpenShift, "
            "also set the chart's distribution=openshift.",
            "SELinux is enforcing, so an ordinary container cannot write sysfs.");
}

/* The CPU manager's checkpoint has the policy in effect, wherever that was configured. */
static void find_kubelet_policy(struct examination *exam)
{
    static const char *const roots[] = { "var/lib/kubelet", "var/lib/k0s/kubelet",
                                         "var/snap/microk8s/common/var/lib/kubelet" };

    for (size_t i = 0; i < COUNT_OF(roots); i++) {
        AUTO_CLOSE int fd =
            openat(exam->host->root_fd, sysfs_path("%s/cpu_manager_state", roots[i]).text,
                   O_RDONLY | O_CLOEXEC);
        if (fd < 0 && errno == EACCES)
            add(exam, NOTE, "Run `wattle doctor` as root.",
                "The kubelet's CPU policy cannot be read.");
        AUTO_JSON json_t *state = fd < 0 ? NULL : json_loadfd(fd, 0, NULL);
        if (state && !text_equal(json_text(state, "policyName"), "static"))
            add(exam, NOTE,
                "The shared pool works as it is. For profiles for single pods, set the kubelet's "
                "cpuManagerPolicy to static, or turn on Wattle's pinning.",
                "The kubelet's CPU policy is none, so no pod gets CPUs of its own.");
    }
}

void find_obstacles(struct examination *exam)
{
    find_rivals(exam);
    find_overrides(exam);
    find_firmware_locks(exam);
    find_interrupted_cpus(exam);
    find_selinux(exam);
    find_kubelet_policy(exam);
}
