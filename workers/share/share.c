/*
 * The node's part in a PowerBudget: reports its demand, splits its grant between its packages, and
 * confirms the grant once that is on disk and read back. If this worker dies, its rows and so the
 * limits stay as they are.
 */
#include "held.h"
#include "packages.h"
#include "wattle/base/log.h"
#include "wattle/worker/request.h"
#include "wattle/worker/state_file.h"

enum output {
    SHARES,
    FOLLOWED,
    REQUESTS,
    STATUS,
};

enum {
    SHORTEST_SAMPLE_MS = 500,
    LONGEST_SAMPLE_MS = 30000,
    RETRY_MS = 1000,
};

struct share {
    struct worker *worker;
    struct state_file state_file;
    struct held_grant held;
    struct packages packages;
    struct share_report report;
    bool has_report; /* `report` has been taken over from the PowerShare */
};

/* A deleted Node is no evidence: the operator keeps its watts reserved, so it keeps its limit. */
static bool has_left(const struct worker *worker)
{
    const struct config_row *config = ROW_FIRST(&worker->view, config);

    return config && !config->selected &&
           rows_find_object(&worker->view, KIND_NODE, worker->options->node_name);
}

static int64_t sample_ms(const struct share *self)
{
    return CLAMP(self->held.period_ms / 2, SHORTEST_SAMPLE_MS, LONGEST_SAMPLE_MS);
}

/* Returns whether the grant is on disk, from where it is applied after a reboot. */
static bool follow_ledger(struct share *self, const char *name)
{
    struct worker *worker = self->worker;

    if (has_left(worker))
        self->held = held_decode(NULL);
    else
        held_follow(&self->held, rows_find_object(&worker->view, KIND_LEDGER, name));
    state_file_replace(&self->state_file, held_encode(&self->held));
    return state_file_flush_now(&self->state_file, worker);
}

static void move_shares(struct share *self)
{
    struct packages *packages = &self->packages;
    uint64_t bound_watts = split_bound_watts(packages->parts, packages->count);

    if (self->held.watts == 0 || packages->failure.code == ENOTSUP) {
        for (size_t i = 0; i < packages->count; i++)
            packages->parts[i].share_watts = 0;
        return;
    }
    if (!packages->are_acknowledged)
        return;
    if (packages->parts[0].share_watts == 0 && bound_watts > self->held.watts)
        log_warning("PowerBudget %s grants %u W, and until now the packages could draw %llu W",
                    self->held.budget.name, self->held.watts, (unsigned long long)bound_watts);
    split_step(self->held.watts, packages->claimants, packages->parts, packages->count);
}

static void publish_shares(struct share *self)
{
    const struct packages *packages = &self->packages;
    AUTO_ROWS struct rows rows = { 0 };

    /* No row at all tells `hardware` to wait, and a row without watts to lift the limit. */
    for (size_t i = 0; i < packages->count; i++) {
        const struct package_row *package = ROW_AT(&self->worker->view, package, i);
        if (self->held.watts && !packages->parts[i].share_watts && !packages->failure.code)
            return;
        struct package_share_row *row = ROW_ADD(&rows, package_share);
        memcpy(&row->budget, &self->held.budget, sizeof row->budget);
        row->package = package->id;
        row->die = package->die;
        row->watts = packages->parts[i].share_watts;
    }
    if (*self->held.budget.name)
        ROW_ADD(&rows, meter_period)->period_ms = (uint32_t)sample_ms(self);
    worker_publish(self->worker, SHARES, &rows);
}

/* Call it before the shares move. A confirmation from before a restart still holds. */
static void update_report(struct share *self, const struct object *share, bool is_stored)
{
    const struct packages *packages = &self->packages;
    struct share_report *report = &self->report;

    if (!self->has_report && share) {
        *report = share_report_decode(share->status);
        report->error = NULL;
        self->has_report = true;
    }
    if (self->held.watts == 0 || packages->failure.code)
        report->confirmed_ms = 0;
    else if (is_stored && packages->are_acknowledged && packages->are_in_force &&
             packages->parts[0].share_watts &&
             split_bound_watts(packages->parts, packages->count) <= self->held.watts)
        report->confirmed_ms = self->held.issued_ms;
    if (*self->held.budget.name && (packages->are_measured || packages->failure.code))
        packages_report(packages, &self->worker->view, self->held.watts, report);
    else
        report->error = NULL;
}

static void add_status(const struct share *self, bool is_stored, struct rows *out)
{
    const char *name = self->held.budget.name;

    if (!*name)
        return;
    struct share_row *row = ROW_ADD(out, share);
    row->granted_watts = self->held.watts;
    row->used_watts = self->report.used_watts;
    row->wanted_watts = self->report.wanted_watts;
    row->is_confirmed = self->held.issued_ms && self->report.confirmed_ms == self->held.issued_ms;
    TEXT_COPY(row->budget, name);

    if (self->packages.failure.code)
        problem_add(out, &this_node, SEVERITY_ERROR, "PowerBudget %s: %s", name,
                    self->packages.failure.text);
    else if (self->packages.lack_meter)
        problem_add(
            out, &this_node, SEVERITY_WARNING,
            "PowerBudget %s: a package is not metered, so the node's grant cannot follow its "
            "load",
            name);
    if (!is_stored)
        problem_add(out, &this_node, SEVERITY_ERROR,
                    "PowerBudget %s: cannot write to %s, so the node confirms no new grant", name,
                    self->worker->options->state_dir);
}

/* Returns when to call again. */
static int64_t step(struct share *self)
{
    struct worker *worker = self->worker;
    const struct rows *view = &worker->view;
    AUTO_ROWS struct rows out = { 0 };

    row_mask changed = worker_refresh(worker);
    if (!worker_has(worker, ROWS(package) | ROWS(package_limit)))
        return NEVER_MS;
    if (changed & ROWS(package) || !self->packages.parts) {
        worker_read_own_output(worker, SHARES, &out);
        packages_reset(&self->packages, view, &out);
        rows_clear(&out, ALL_ROWS);
    }

    const struct object *share = rows_find_object(view, KIND_SHARE, worker->options->node_name);
    struct followed_budget_row *followed = ROW_ADD(&out, followed_budget);
    TEXT_COPY(followed->name, held_budget_name(&self->held, share));
    bool is_stored = follow_ledger(self, followed->name);

    packages_observe(&self->packages, view, sample_ms(self));
    update_report(self, share, is_stored);
    move_shares(self);
    publish_shares(self);

    if (share)
        request_status(&out, share, share_report_encode(&self->report));
    add_status(self, is_stored, &out);
    for (enum output output = FOLLOWED; output <= STATUS; output++)
        worker_publish(worker, output, &out);
    worker_demand(worker, self->held.watts ? FEATURE_BUDGET : 0);
    return *self->held.budget.name ? monotonic_ms() + (is_stored ? 2 * sample_ms(self) : RETRY_MS)
                                   : NEVER_MS;
}

int share_main(struct worker *worker, struct error *err)
{
    struct share self = { .worker = worker };

    (void)err;
    state_file_load(&self.state_file, worker);
    self.held = held_decode(self.state_file.entries);
    for (;;) {
        int64_t began_us = monotonic_us();
        int64_t due_ms = step(&self);

        worker_account(worker, began_us);
        worker_finish(worker);
        worker_wait(worker, NULL, 0, due_ms);
    }
}
