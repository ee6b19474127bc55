/* Scrapes each group's pods once a period, and gives the group the ceiling of the neediest. */
#include "latency.h"

#include <stdlib.h>

#include "wattle/cgroup/cgroups.h"
#include "wattle/machine/machine.h"

enum {
    TIMEOUT_PERIODS = 2,

    /* Answers are collected in batches, since a wake-up costs more than parsing one. */
    BATCHES_PER_PERIOD = 50,
    RENEWAL_MS = 400, /* before a range expires, at the latest */
    LONGEST_BATCH_MS = 20,
};

int latency_open(struct latency *latency, struct scaler *scaler, int root_fd, bool was_restarted,
                 struct error *err)
{
    *latency = (struct latency){ scaler, .root_fd = root_fd, .was_restarted = was_restarted };
    return scraper_open(&latency->scraper, err);
}

/* Each CPU's busy time, read at most once for all the groups that are due together. */
struct busy_times {
    uint64_t *ns;  /* NULL until read */
    int64_t at_us; /* 0 if the read failed */
};

static void measure_busy(const struct latency *latency, struct latency_group *group,
                         struct busy_times *times)
{
    uint64_t busy_ns = 0;

    if (!times->ns) {
        times->ns = xcalloc(MAX_CPUS, sizeof *times->ns);
        if (host_busy_ns(latency->root_fd, times->ns, MAX_CPUS, &(struct cpus){ 0 }) == 0)
            times->at_us = monotonic_us();
    }
    CPUS_EACH (&group->goal.cpus, cpu)
        busy_ns += times->ns[cpu];

    double cpu_ns =
        1e3 * (double)(times->at_us - group->busy_at_us) * cpus_count(&group->goal.cpus);
    group->busy = group->busy_at_us && cpu_ns > 0 && busy_ns > group->busy_ns
                      ? MIN((double)(busy_ns - group->busy_ns) / cpu_ns, 1)
                      : -1;
    group->busy_ns = busy_ns;
    group->busy_at_us = times->at_us;
}

static int64_t period_ms_of(const struct latency_group *group)
{
    return MAX(group->goal.target.sample_ms, (uint32_t)MIN_LATENCY_SAMPLE_MS);
}

/* On whole periods, so that one wake-up serves all the groups. */
static void start_scrapes(struct latency *latency, struct latency_group *group, int64_t now_ms)
{
    int64_t period_ms = period_ms_of(group), tick_ms = now_ms - now_ms % period_ms;

    group->tick_ms = tick_ms + period_ms;
    PODS_EACH (group, pod) {
        latency_pod_warn(latency->scaler, pod, &group->goal, now_ms);
        if (pod->scrape.state != SCRAPE_IDLE)
            continue;
        pod->tick_ms = tick_ms;
        scrape_start(&latency->scraper, &pod->scrape, &pod->object, &group->goal.target.endpoint,
                     TIMEOUT_PERIODS * period_ms);
    }
    group->is_reported = false;
}

/* The group's own ceiling while it lasts, or a lower one that another worker has set. */
static uint32_t ceiling_in_force_khz(const struct latency *latency,
                                     const struct latency_group *group, int64_t now_ms)
{
    uint32_t khz = now_ms < group->expires_ms ? group->ceiling_khz : group->goal.max_khz;

    ROW_EACH (latency->scaler->view, range, range) {
        struct cpus both = range->cpus;
        cpus_intersect(&both, &group->goal.cpus);
        if (range->expires_ms > now_ms && range->max_khz && !cpus_empty(&both))
            khz = CLAMP(range->max_khz, group->goal.min_khz, khz);
    }
    return khz;
}

struct ceiling {
    uint32_t khz;
    int64_t expires_ms;
};

/* It lasts only as long as every pod's signal, so a stalled scaler leaves the CPUs fast too. */
static struct ceiling wanted_ceiling(const struct latency_group *group, int64_t now_ms)
{
    struct ceiling ceiling = { 0, NEVER_MS };

    PODS_EACH (group, pod) {
        ceiling.khz = MAX(ceiling.khz, pod->wanted_khz);
        ceiling.expires_ms = MIN(ceiling.expires_ms, pod->valid_until_ms);
    }
    if (group->pod_count == 0 || group->has_too_many_pods || group->goal.target.observe_only ||
        ceiling.expires_ms <= now_ms || ceiling.khz >= group->goal.max_khz)
        return (struct ceiling){ group->goal.max_khz, 0 };
    return ceiling;
}

/* The end of the first quarter of the period. */
static int64_t patient_until_ms(const struct latency_group *group)
{
    return group->tick_ms - period_ms_of(group) * 3 / 4;
}

/* A rise is published at once. Anything else waits for the other answers, while there is time. */
static void take_samples(struct latency *latency, struct latency_group *group, int64_t now_ms)
{
    const struct cpufreq_policy_row *policy =
        machine_cpufreq_policy(latency->scaler->view, group->goal.policy);

    PODS_EACH (group, pod)
        if (pod->scrape.state == SCRAPE_ENDED && policy)
            latency_pod_sample(pod, group, policy, ceiling_in_force_khz(latency, group, now_ms));

    struct ceiling wanted = wanted_ceiling(group, now_ms);
    latency->scaler->ranges_changed |= wanted.khz > group->ceiling_khz;
    if (latency->scraper.running > 0 && now_ms < patient_until_ms(group))
        return;

    /* A renewal wakes `hardware`, so it is left to the next period if that is early enough. */
    bool can_wait = wanted.expires_ms > group->expires_ms &&
                    group->expires_ms >= patient_until_ms(group) + period_ms_of(group) + RENEWAL_MS;
    latency->scaler->ranges_changed |=
        wanted.khz != group->ceiling_khz || (wanted.expires_ms != group->expires_ms && !can_wait);
    latency->report_due |= !group->is_reported;
    group->is_reported = true;
}

int64_t latency_run(struct latency *latency, int *fd)
{
    int64_t now_ms = monotonic_ms(), due_ms = NEVER_MS, batch_ms = LONGEST_BATCH_MS;
    struct busy_times times = { 0 };
    bool has_news = now_ms >= latency->collect_at_ms;

    GROUPS_EACH (latency, group) {
        if (now_ms >= group->tick_ms) {
            measure_busy(latency, group, &times);
            start_scrapes(latency, group, now_ms);
            has_news = true;
        }
        batch_ms = MIN(batch_ms, period_ms_of(group) / BATCHES_PER_PERIOD);
    }
    free(times.ns);
    if (has_news) {
        bool has_come = scraper_run(&latency->scraper);
        latency->collect_at_ms = has_come && latency->scraper.running ? now_ms + batch_ms : 0;
    }

    GROUPS_EACH (latency, group) {
        if (has_news)
            take_samples(latency, group, now_ms);
        due_ms = MIN(due_ms, group->is_reported ? group->tick_ms : patient_until_ms(group));
    }

    bool is_batching = monotonic_ms() < latency->collect_at_ms;
    *fd = latency->scraper.running && !is_batching ? latency->scraper.epoll_fd : -1;
    if (latency->scraper.running == 0)
        return due_ms;
    return is_batching ? latency->collect_at_ms : MIN(due_ms, latency->scraper.due_ms);
}

/* Groups with the same ceiling share a row, which keeps the section small. */
static struct range_row *range_for(struct rows *out, struct ceiling ceiling)
{
    ROW_EACH (out, range, range)
        if (range->source == RANGE_LATENCY && range->max_khz == ceiling.khz &&
            range->expires_ms == ceiling.expires_ms)
            return (struct range_row *)range;

    struct range_row *range = ROW_ADD(out, range);
    range->expires_ms = ceiling.expires_ms;
    range->max_khz = ceiling.khz;
    range->source = RANGE_LATENCY;
    TEXT_COPY(range->author, "the latency target");
    return range;
}

void latency_add_ranges(struct latency *latency, struct rows *out)
{
    int64_t now_ms = monotonic_ms();

    GROUPS_EACH (latency, group) {
        struct ceiling ceiling = wanted_ceiling(group, now_ms);
        group->ceiling_khz = ceiling.khz;
        group->expires_ms = ceiling.expires_ms;
        if (ceiling.expires_ms)
            cpus_merge(&range_for(out, ceiling)->cpus, &group->goal.cpus);
    }
}

void latency_add_problems(const struct latency *latency, struct rows *out)
{
    bool has_too_many_pods = false;

    GROUPS_EACH (latency, group) {
        has_too_many_pods |= group->has_too_many_pods;
        PODS_EACH (group, pod)
            warning_report(&pod->warning, &pod->origin, out);
    }
    if (has_too_many_pods)
        problem_add(out, &this_node, SEVERITY_WARNING,
                    "more than the limit of %d pods have a latency target; the CPUs of the others "
                    "stay at their profile's max",
                    MAX_SCRAPED_PODS);
}

void latency_add_report(const struct latency *latency, struct rows *out)
{
    int64_t now_ms = monotonic_ms();

    GROUPS_EACH (latency, group) {
        PODS_EACH (group, pod) {
            struct latency_row *row = ROW_ADD(out, latency);
            memcpy(&row->pod, &pod->origin, sizeof row->pod);
            row->quantile = group->goal.target.quantile;
            row->first_cpu = MIN(cpus_next(&group->goal.cpus, 0), MAX_CPUS - 1U);
            row->target_us = group->goal.target.target_us;
            row->state = latency_pod_state(pod, &group->goal, now_ms);
            row->measured_us = row->state == LATENCY_NO_SIGNAL ? 0 : pod->measured_us;
            row->ceiling_khz =
                row->state == LATENCY_NO_SIGNAL ? group->goal.max_khz : pod->wanted_khz;
        }
    }
}
