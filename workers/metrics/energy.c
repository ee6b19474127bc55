/* The series on energy and power. A family that would be empty is left out. */
#include "metrics.h"

#define MICRO 1e-6

/* All the dies of a package together. */
struct package_sums {
    uint32_t id;
    bool has_meter, has_dram, has_limit, has_accounts;
    double joules, dram_joules, limit_watts, floor_watts, floor_guessed;
    double pods_joules, system_joules, idle_joules;
};

static struct package_sums *sums_for(struct buffer *all, uint32_t id)
{
    BUFFER_EACH (all, struct package_sums, sums)
        if (sums->id == id)
            return sums;
    buffer_add(all, &(struct package_sums){ .id = id }, sizeof(struct package_sums));
    return (struct package_sums *)(all->data + all->length) - 1;
}

static void sum_packages(const struct rows *view, struct buffer *all)
{
    ROW_EACH (view, meter, meter) {
        struct package_sums *sums = sums_for(all, meter->package);
        *(meter->dram ? &sums->has_dram : &sums->has_meter) = true;
        *(meter->dram ? &sums->dram_joules : &sums->joules) += MICRO * (double)meter->total_uj;
        sums->has_limit |= meter->limit_uw > 0;
        sums->limit_watts += MICRO * (double)meter->limit_uw;
    }
    ROW_EACH (view, package_energy, package) {
        struct package_sums *sums = sums_for(all, package->package);
        sums->has_accounts = true;
        sums->floor_watts += package->floor.watts;
        sums->floor_guessed = MAX(sums->floor_guessed, (double)!package->floor.is_measured);
        sums->pods_joules += MICRO * (double)package->pods.total_uj;
        sums->system_joules += MICRO * (double)package->system.total_uj;
        sums->idle_joules += MICRO * (double)package->idle.total_uj;
    }
}

static void add_packages(struct buffer *out, const struct rows *view)
{
#define SUM(member) offsetof(struct package_sums, member)
    static const struct {
        const char *name, *help; /* NULL for more series of the family before */
        const char *labels;
        size_t present_offset, value_offset;
    } series[] = {
        { "package_energy_joules_total", "Energy that the CPU package has used, by its own meter.",
          "", SUM(has_meter), SUM(joules) },
        { "dram_energy_joules_total", "Energy that the package's memory has used.", "",
          SUM(has_dram), SUM(dram_joules) },
        { "package_power_limit_watts", "The package's long-term power limit, as last read.", "",
          SUM(has_limit), SUM(limit_watts) },
        { "package_idle_floor_watts", "Estimate of what the package draws with nothing to do.", "",
          SUM(has_accounts), SUM(floor_watts) },
        { "package_idle_floor_guessed", "1 until the load has varied enough to measure the floor.",
          "", SUM(has_accounts), SUM(floor_guessed) },
        { "attributed_energy_joules_total", "Estimate of where the package's energy went.",
          ",to=\"pods\"", SUM(has_accounts), SUM(pods_joules) },
        { NULL, NULL, ",to=\"system\"", SUM(has_accounts), SUM(system_joules) },
        { NULL, NULL, ",to=\"idle\"", SUM(has_accounts), SUM(idle_joules) },
    };
#undef SUM
    AUTO_BUFFER struct buffer all = { 0 };
    struct family family = { 0 };

    sum_packages(view, &all);
    for (size_t i = 0; i < COUNT_OF(series); i++) {
        if (series[i].name)
            family = (struct family){ out, series[i].name, series[i].help, false };
        BUFFER_EACH (&all, const struct package_sums, package) {
            const char *sums = (const char *)package;
            char labels[48];
            TEXT_PRINT(labels, "package=\"%u\"%s", package->id, series[i].labels);
            if (*(const bool *)(sums + series[i].present_offset))
                add_sample(&family, labels, *(const double *)(sums + series[i].value_offset));
        }
    }
}

void add_energy(struct buffer *out, const struct rows *view)
{
    static const char *const label_names[POOL_GROUPINGS] = { "profile", "workload" };
    struct family families[POOL_GROUPINGS] = {
        { out, "profile_energy_joules_total",
          "Estimate of the energy above idle of CPUs with the profile.", false },
        { out, "workload_energy_joules_total",
          "Estimate of the energy above idle of the CPUs that the PowerWorkload covers.", false },
    };
    AUTO_BUFFER struct buffer labels = { 0 };

    add_packages(out, view);
    ROW_EACH (view, platform_energy, platform) {
        add_family(out, "platform_energy_joules_total",
                   "Energy that the whole machine has used, packages included, by its own meter.");
        buffer_printf(out, "wattle_platform_energy_joules_total %.15g\n",
                      MICRO * (double)platform->used.total_uj);
    }
    for (enum pool_grouping grouping = 0; grouping < POOL_GROUPINGS; grouping++) {
        ROW_EACH (view, pool_energy, account) {
            if (account->grouping != grouping)
                continue;
            buffer_clear(&labels);
            add_label(&labels, label_names[grouping], account->name);
            add_sample(&families[grouping], labels.data, MICRO * (double)account->used.total_uj);
        }
    }
}

void add_pod_energy(struct buffer *out, const struct rows *view)
{
    struct family pods = { out, "pod_energy_joules_total",
                           "Estimate of the pod's share of the energy above idle.", false };
    AUTO_BUFFER struct buffer labels = { 0 };

    ROW_EACH (view, pod_energy, pod) {
        buffer_clear(&labels);
        add_label(&labels, "namespace", pod->namespace);
        add_label(&labels, "pod", pod->name);
        add_sample(&pods, labels.data, MICRO * (double)pod->used.total_uj);
    }
}
