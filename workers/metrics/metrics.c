/* The daemon's metrics about itself, and its readiness. */
#include "metrics.h"

static void add_workers(struct buffer *out, const struct table *table)
{
    static const struct {
        const char *name, *help;
    } families[] = {
        { "worker_restarts_total", "Times that the supervisor has replaced the worker." },
        { "reconciles_total", "Passes that the worker has made." },
        { "reconcile_seconds_total", "Time that those passes took." },
        { "reconcile_errors", "Errors that the worker's last pass found, other than in pods." },
    };
    const struct section_header *supervisor = table->sections[0].header;

    for (size_t family = 0; family < COUNT_OF(families); family++) {
        add_family(out, families[family].name, families[family].help);
        for (unsigned member = SUPERVISOR + 1; member < table->member_count; member++) {
            if (table_dormant(table, member))
                continue;
            const struct worker_status *status = table_worker_status(table, member);
            const double values[] = { (double)supervisor->restarts[member], (double)status->passes,
                                      (double)status->busy_us / 1e6, (double)status->problems };
            buffer_printf(out, "wattle_%s{worker=\"%s\"} %.15g\n", families[family].name,
                          table->members[member].name, values[family]);
        }
    }
}

const char *why_not_ready(const struct worker *worker)
{
    for (unsigned i = 0; i < worker->table->section_count; i++) {
        const struct section *section = &worker->table->sections[i];
        if ((section->types & ~OBJECTS_ON_DEMAND) && section->header->generation == 0)
            return "waiting for the first complete list of objects";
    }
    return why_not_applied(&worker->view);
}

void add_all_series(struct buffer *out, const struct worker *worker, bool name_pods)
{
    add_family(out, "build_info", "Always 1; the label gives the version.");
    buffer_printf(out, "wattle_build_info{version=\"" WATTLE_VERSION "\"} 1\n");
    add_single(out, "ready", "Whether /readyz succeeds.", !why_not_ready(worker));
    add_workers(out, worker->table);
    if (worker->spec->reads & ROWS(control))
        add_hardware(out, &worker->view);
    add_energy(out, &worker->view);
    add_budgets(out, &worker->view);
    add_latency(out, &worker->view, name_pods);
    if (name_pods)
        add_pod_energy(out, &worker->view);
}
