/* The series on budgets: the operator's on each budget, and an agent's on its own part. */
#include "metrics.h"

static void add_figures(struct buffer *out, const struct rows *view)
{
    struct family families[] = {
        { out, "budget_watts", "What the PowerBudget allows its members together.", false },
        { out, "budget_granted_watts", "The sum of its members' grants.", false },
        { out, "budget_charged_watts", "The most that its members' limits can add up to.", false },
        { out, "budget_used_watts", "What its members last reported to draw.", false },
        { out, "budget_wanted_watts", "What its members ask for, margins included.", false },
        { out, "budget_nodes", "Its members.", false },
        { out, "budget_unconfirmed_nodes", "Members that are new, silent or cannot be limited.",
          false },
    };
    AUTO_BUFFER struct buffer labels = { 0 };

    for (size_t i = 0; i < COUNT_OF(families); i++) {
        ROW_EACH (view, budget, row) {
            const uint64_t values[COUNT_OF(families)] = {
                row->watts,        row->granted_watts, row->charged_watts,     row->used_watts,
                row->wanted_watts, row->nodes,         row->unconfirmed_nodes,
            };
            buffer_clear(&labels);
            add_label(&labels, "budget", row->name);
            add_sample(&families[i], labels.data, (double)values[i]);
        }
    }
}

static void add_own_part(struct buffer *out, const struct rows *view)
{
    struct family granted = { out, "node_granted_watts", "The node's grant from a budget.", false };
    AUTO_BUFFER struct buffer labels = { 0 };
    struct cpus shed = { 0 };

    ROW_EACH (view, share, share) {
        add_label(&labels, "budget", share->budget);
        add_sample(&granted, labels.data, share->granted_watts);
    }
    ROW_EACH (view, narrowed, narrowed)
        if (narrowed->range.source == RANGE_SHEDDER)
            cpus_merge(&shed, &narrowed->range.cpus);
    if (ROW_COUNT(view, meter))
        add_single(out, "shed_cpus", "CPUs that are slowed to spare others from a power limit.",
                   cpus_count(&shed));
}

void add_budgets(struct buffer *out, const struct rows *view)
{
    add_figures(out, view);
    add_own_part(out, view);
}
