/*
 * Slows the weaker pools of a package that nears a limit of Wattle's, so that RAPL need not slow
 * every CPU alike. If this worker dies, its ranges expire, and RAPL holds the limit by itself.
 */
#include <stdlib.h>

#include "law.h"
#include "wattle/machine/machine.h"
#include "wattle/worker/power_window.h"
#include "wattle/worker/worker.h"

enum output {
    RANGES,
    SHEDDING,
    METER_PERIOD,
};

enum {
    SHORTEST_PERIOD_MS = 500, /* a shorter window is mostly noise */
    LONGEST_PERIOD_MS = 1000,
    LIFETIME_PERIODS = 4,
    BLIND_PERIODS = 5, /* without a reading, before the weakest tier goes to its min */
    MOST_DELAY_PERIODS = 4,
};

struct package_state {
    struct power_window window;
    struct shed_level level;
    int64_t measured_ms;
    unsigned delay_periods;
};

struct shedder {
    struct worker *worker;
    int64_t period_ms, renew_at_ms;
    struct package_state *packages; /* one for each package row */
    size_t package_count;
};

static bool is_on(const struct sheddable_row *row, const struct package_row *package)
{
    return row->package == package->id && row->die == package->die;
}

static int compare_tiers(const void *a, const void *b)
{
    return COMPARE(((const struct tier *)a)->rank, ((const struct tier *)b)->rank);
}

/* `tiers` has room for every sheddable row. Returns their number. */
static size_t list_tiers(const struct rows *view, const struct package_row *package,
                         struct tier *tiers)
{
    size_t count = 0;

    ROW_EACH (view, sheddable, row) {
        const struct cpufreq_policy_row *policy = machine_cpufreq_policy(view, row->policy);
        struct tier *tier = tiers;
        if (!is_on(row, package) || !policy)
            continue;
        while (tier < tiers + count && tier->rank != row->rank)
            tier++;
        if (tier == tiers + count)
            tiers[count++] = (struct tier){ row->rank, policy, row->min_khz, row->max_khz };
        tier->policy = row->max_khz > tier->max_khz ? policy : tier->policy;
        tier->min_khz = MIN(tier->min_khz, row->min_khz);
        tier->max_khz = MAX(tier->max_khz, row->max_khz);
    }
    qsort(tiers, count, sizeof *tiers, compare_tiers);
    return count;
}

/* Returns whether the package's level has changed. */
static bool follow_package(const struct shedder *self, const struct package_row *package,
                           struct package_state *state)
{
    const struct rows *view = &self->worker->view;
    const struct package_limit_row *limit = package_limit_of(view, package);
    AUTO_FREE struct tier *tiers = xcalloc(ROW_COUNT(view, sheddable), sizeof *tiers);
    size_t count = list_tiers(view, package, tiers);
    struct shed_level before = state->level;
    int64_t now_ms = monotonic_ms();
    double watts;

    if (count == 0 || !limit || limit->limit_uw == 0 || limit->state == LIMIT_FIRMWARE ||
        limit->state == LIMIT_FAILED || worker_stopping(self->worker)) {
        *state = (struct package_state){ 0 };
        return before.khz != 0;
    }
    if (state->measured_ms == 0)
        *state = (struct package_state){
            .measured_ms = now_ms,
            .delay_periods = (unsigned)jitter_ms(MOST_DELAY_PERIODS),
        };

    if (power_window_advance(&state->window, view, package, self->period_ms, &watts)) {
        shed_step(&state->level, tiers, count, watts * UW_PER_WATT / (double)limit->limit_uw,
                  state->delay_periods);
        state->measured_ms = now_ms;
    } else if (now_ms - state->measured_ms > BLIND_PERIODS * self->period_ms) {
        state->level = (struct shed_level){ tiers[0].rank, .khz = tiers[0].min_khz };
    }
    return state->level.rank != before.rank || state->level.khz != before.khz;
}

static void add_ranges(const struct shedder *self, const struct package_row *package,
                       const struct shed_level *level, struct rows *out)
{
    *ROW_ADD(out, shedding) = (struct shedding_row){ package->id, package->die };
    ROW_EACH (&self->worker->view, sheddable, row) {
        uint32_t khz = row->rank < level->rank ? row->min_khz : MAX(level->khz, row->min_khz);
        if (!is_on(row, package) || row->rank > level->rank || khz >= row->max_khz)
            continue;
        struct range_row *range = ROW_ADD(out, range);
        range->expires_ms = monotonic_ms() + LIFETIME_PERIODS * self->period_ms;
        range->cpus = row->cpus;
        range->max_khz = khz;
        range->source = RANGE_SHEDDER;
        TEXT_PRINT(range->author, "the power limit of %s", package_text(package).text);
    }
}

static void publish(struct shedder *self)
{
    AUTO_ROWS struct rows out = { 0 };

    for (size_t i = 0; i < self->package_count; i++)
        if (self->packages[i].level.khz)
            add_ranges(self, ROW_AT(&self->worker->view, package, i), &self->packages[i].level,
                       &out);
    ROW_ADD(&out, meter_period)->period_ms = (uint32_t)self->period_ms;
    for (enum output output = RANGES; output <= METER_PERIOD; output++)
        worker_publish(self->worker, output, &out);
    self->renew_at_ms = monotonic_ms() + LIFETIME_PERIODS / 2 * self->period_ms;
}

static void step(struct shedder *self)
{
    const struct rows *view = &self->worker->view;
    bool changed = worker_refresh(self->worker) & ROWS(sheddable);

    if (self->package_count != ROW_COUNT(view, package)) {
        free(self->packages);
        self->package_count = ROW_COUNT(view, package);
        self->packages = xcalloc(self->package_count, sizeof *self->packages);
    }
    for (size_t i = 0; i < self->package_count; i++)
        changed |= follow_package(self, ROW_AT(view, package, i), &self->packages[i]);
    if (changed || monotonic_ms() >= self->renew_at_ms)
        publish(self);
}

int shedder_main(struct worker *worker, struct error *err)
{
    struct shedder self = {
        .worker = worker,
        .period_ms =
            CLAMP(worker->options->energy_period_ms, SHORTEST_PERIOD_MS, LONGEST_PERIOD_MS),
    };

    (void)err;
    for (;;) {
        int64_t began_us = monotonic_us();

        step(&self);
        worker_account(worker, began_us);
        worker_finish(worker);
        worker_wait(worker, NULL, 0, self.renew_at_ms);
    }
}
