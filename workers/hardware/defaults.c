/* What each control holds on a machine that nobody has tuned. Turbo has no such value. */
#include "wattle/machine/machine.h"

static void add(struct rows *out, struct control_id id, const char *value)
{
    if (*value) {
        struct control_row *control = ROW_ADD(out, control);
        control->id = id;
        TEXT_COPY(control->wanted, value);
    }
}

void machine_defaults(const struct host *host, const struct rows *machine, struct rows *out)
{
    ROW_EACH (machine, cpufreq_policy, policy) {
        struct control_id id = { CONTROL_GOVERNOR, policy->id, 0 };
        add(out, id, policy_default_governor(policy));
        id.kind = CONTROL_EPP;
        add(out, id, *policy->preferences ? "default" : "");
        for (id.kind = CONTROL_MIN; id.kind <= CONTROL_MAX; id.kind++)
            add(out, id, control_released(id));
    }
    ROW_EACH (machine, cpu, cpu) {
        for (uint32_t state = 0; state < cpu->idle_states; state++) {
            AUTO_FREE char *path =
                text_format("cpu%u/cpuidle/state%u/default_status", cpu->id, state);
            char at_boot[VALUE_BYTES];
            sysfs_read(host->cpu_fd, path, at_boot, sizeof at_boot);
            add(out, (struct control_id){ CONTROL_IDLE_DISABLE, cpu->id, state },
                text_equal(at_boot, "disabled") ? "1" : "0");
        }
    }
    ROW_EACH (machine, uncore_domain, domain) {
        AUTO_FREE char *min_khz = text_format("%u", domain->min_khz);
        AUTO_FREE char *max_khz = text_format("%u", domain->max_khz);
        add(out, (struct control_id){ CONTROL_UNCORE_MIN, domain->unit, domain->interface },
            min_khz);
        add(out, (struct control_id){ CONTROL_UNCORE_MAX, domain->unit, domain->interface },
            max_khz);
    }
}
